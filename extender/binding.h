#pragma once

#include <functional>
#include <string>

#include "extender/judge/messages.h"
#include "kube/client/client.h"

namespace extender {

// Binds one pod, and asks again until the API server has said whether it did. That is safe, since a pod is bound only
// once.
class Binding final : public io::Operation {
 public:
  enum class Outcome : uint8_t {
    kBound,
    kNotBound,
    kUnknown,  // A request may have been carried out, though no answer has said so.
  };
  // `problem` is empty if it is bound. It may destroy this.
  using Handler = std::function<void(Outcome outcome, const Problem& problem)>;

  Binding(io::Loop& loop, kube::ApiClient& client, BindRequest request, Duration patience, Handler on_end);

 private:
  void Send();
  void OnReply(const io::HttpReply& reply);

  io::Loop& loop_;
  kube::ApiClient& client_;
  BindRequest request_;
  Instant give_up_at_;
  Handler on_end_;
  bool may_have_happened_ = false;
  io::Backoff backoff_{Duration(50), Duration(1000)};
  io::Pending step_;
};

}  // namespace extender
