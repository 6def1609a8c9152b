#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "base/error.h"
#include "io/http/http.h"
#include "io/pacing.h"
#include "kube/client/credentials.h"
#include "kube/objects/api_resource.h"

namespace kube {

// Sends requests with the cluster's credentials. It does not retry: each caller knows what is worth repeating.
class ApiClient {
 public:
  ApiClient(io::Loop& loop, io::Transport& transport, Cluster cluster);

  // `request.url` is a path on the API server.
  [[nodiscard]] io::Pending Send(io::HttpRequest request, io::ReplyHandler on_reply);
  // `request.url` is whole. The peer is verified against `request.tls.authorities` and the cluster's.
  [[nodiscard]] io::Pending SendToKubelet(io::HttpRequest request, io::ReplyHandler on_reply);

  // Says what went wrong and how to fix it. One cause gives one problem, whichever request met it.
  Problem Explain(const io::HttpReply& reply, std::string_view verbs, const Resource& resource) const;

  // How many requests to the API server have failed, by HTTP status; 0 is no answer.
  const std::map<long, int64_t>& errors() const { return errors_; }
  const std::string& server() const { return cluster_.server; }

 private:
  io::Pending SendWithCredentials(io::HttpRequest request, io::ReplyHandler on_reply);

  io::Transport& transport_;
  Cluster cluster_;
  Credentials credentials_;
  std::map<long, int64_t> errors_ = {{0, 0}};
};

// The backoff for the API server. Its cap keeps recovery from an outage within seconds.
inline io::Backoff ApiBackoff() { return {Duration(200), Duration(3000)}; }

// The backoff's next delay, or the reply's Retry-After if that is longer.
Duration RetryDelay(const io::HttpReply& reply, io::Backoff& backoff);

}  // namespace kube
