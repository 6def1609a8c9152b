#include "reporters/outside/plugin_method.h"

#include "io/http/grpc.h"

namespace reporters {

void PluginMethod::OnMessage() { state_ = State::kPresent; }

void PluginMethod::OnCallEnded(const io::HttpReply& reply) {
  if (IsMissing() || io::IsUnimplemented(reply)) {
    state_ = State::kMissing;
  } else if (io::HasGrpcStatus(reply)) {
    state_ = State::kPresent;
  } else if (reply.refused_unread && state_ == State::kUnknown) {
    state_ = State::kProbablyMissing;
  }
}

}  // namespace reporters
