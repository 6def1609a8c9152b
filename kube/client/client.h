#pragma once

#include <string>
#include <string_view>

#include "io/http/http.h"
#include "io/pacing.h"
#include "kube/client/credentials.h"
#include "kube/objects/api_resource.h"

namespace kube {

// Sends requests with the cluster's credentials. It does not retry: each caller knows what is worth repeating.
class ApiClient {
 public:
  ApiClient(Loop& loop, Transport& transport, Cluster cluster);

  // `request.url` is a path on the API server.
  [[nodiscard]] Pending Send(HttpRequest request, ReplyHandler on_reply);
  // `request.url` is whole. The peer is verified against `request.tls.authorities` and the cluster's.
  [[nodiscard]] Pending SendToKubelet(HttpRequest request, ReplyHandler on_reply);

  // Says what went wrong and how to fix it. One cause gives one text, whichever request met it.
  std::string Explain(const HttpReply& reply, std::string_view verbs, const Resource& resource) const;

  // How many requests to the API server have failed, by HTTP status; 0 is no answer.
  const std::map<long, int64_t>& errors() const { return errors_; }
  const std::string& server() const { return cluster_.server; }

 private:
  Pending SendWithCredentials(HttpRequest request, ReplyHandler on_reply);

  Transport& transport_;
  Cluster cluster_;
  Credentials credentials_;
  std::map<long, int64_t> errors_ = {{0, 0}};
};

// The backoff for the API server. Its cap keeps recovery from an outage within seconds.
inline Backoff ApiBackoff() { return {Duration(200), Duration(3000)}; }

// The backoff's next delay, or the reply's Retry-After if that is longer.
Duration RetryDelay(const HttpReply& reply, Backoff& backoff);

}  // namespace kube
