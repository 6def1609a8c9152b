#include "kube/client/client.h"

#include <arpa/inet.h>
#include <strings.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/format/json.h"
#include "base/text.h"

namespace kube {
namespace {

// First waits for credentials, and then for the reply.
struct Call final : io::Operation {
  io::Pending step;
};

constexpr size_t kHostStart = std::string_view("https://").size();

// An IPv6 address keeps its brackets.
std::string HostOf(const std::string& server) {
  if (server.size() <= kHostStart) return "";
  const size_t end = server[kHostStart] == '[' ? server.find(']') + 1 : server.find_first_of(":/", kHostStart);
  return server.substr(kHostStart, end - kHostStart);
}

// Mirrors the start of useProxy in golang.org/x/net/http/httpproxy.
bool IsLoopback(const std::string& host) {
  if (in_addr address{}; inet_pton(AF_INET, host.c_str(), &address) == 1) return host.starts_with("127.");
  if (in6_addr address{};
      host.starts_with('[') && inet_pton(AF_INET6, host.substr(1, host.size() - 2).c_str(), &address) == 1) {
    constexpr size_t kMappedStart = 12;
    return IN6_IS_ADDR_LOOPBACK(&address) ||
           (IN6_IS_ADDR_V4MAPPED(&address) && address.s6_addr[kMappedStart] == IN_LOOPBACKNET);
  }
  return strcasecmp(host.c_str(), "localhost") == 0;
}

// Makes a whole URL of the request's path. Under tls-server-name the URL has that name, and the real host is dialled.
void AddressTo(const Cluster& cluster, io::HttpRequest& request) {
  std::string base = cluster.server;
  const std::string host = HostOf(base);
  if (!cluster.server_name.empty()) {
    request.dial_host = host;
    base.replace(kHostStart, host.size(), UrlHost(cluster.server_name));
  }
  request.url.insert(0, base);
  // A proxy that the kubeconfig names is meant for this very server, as with a tunnel to another machine's loopback.
  request.proxy = !cluster.proxy && IsLoopback(host) ? "" : cluster.proxy;
}

void Authenticate(Credential credential, io::HttpRequest& request) {
  if (!request.tls.authorities.empty()) credential.tls.authorities += "\n" + request.tls.authorities;
  credential.tls.pinned_key = std::move(request.tls.pinned_key);
  request.tls = std::move(credential.tls);
  if (!credential.token.empty()) request.headers.push_back("Authorization: Bearer " + credential.token);
}

std::string ServerMessage(const io::HttpReply& reply) {
  try {
    return Excerpt(Json::Parse(reply.body)["message"].String(), 400);
  } catch (const std::runtime_error&) {
    return Excerpt(Trim(reply.body), 200);
  }
}

// `"x"` out of `... is forbidden: User "x" cannot list ...`, or nothing if RBAC did not refuse. The server names the
// user nowhere but in this sentence: see forbiddenMessage in
// k8s.io/apiserver/pkg/endpoints/handlers/responsewriters/errors.go.
std::optional<std::string> RefusedUser(std::string_view message) {
  constexpr std::string_view kBefore = "is forbidden: User ";
  const size_t start = message.find(kBefore);
  const size_t end = message.find(" cannot ", start);
  if (end == std::string_view::npos) return std::nullopt;
  return std::string(message.substr(start + kBefore.size(), end - start - kBefore.size()));
}

}  // namespace

ApiClient::ApiClient(io::Loop& loop, io::Transport& transport, Cluster cluster)
    : transport_(transport), cluster_(std::move(cluster)), credentials_(loop, cluster_) {}

io::Pending ApiClient::Send(io::HttpRequest request, io::ReplyHandler on_reply) {
  AddressTo(cluster_, request);
  request.headers.insert(request.headers.end(), cluster_.impersonation_headers.begin(),
                         cluster_.impersonation_headers.end());
  return SendWithCredentials(std::move(request), [this, on_reply = std::move(on_reply)](io::HttpReply reply) {
    if (!reply.Ok()) ++errors_[reply.status];
    on_reply(std::move(reply));
  });
}

io::Pending ApiClient::SendToKubelet(io::HttpRequest request, io::ReplyHandler on_reply) {
  request.proxy = "";
  return SendWithCredentials(std::move(request), std::move(on_reply));
}

io::Pending ApiClient::SendWithCredentials(io::HttpRequest request, io::ReplyHandler on_reply) {
  auto call = std::make_unique<Call>();
  call->step = credentials_.Get([this, &step = call->step, request = std::move(request),
                                 on_reply = std::move(on_reply)](Credential credential) mutable {
    if (!credential.failure.empty()) {
      on_reply({.failure = credential.failure.Within("cannot get credentials").Text(), .no_credentials = true});
      return;
    }
    request.headers.emplace_back("Accept: application/json");
    Authenticate(std::move(credential), request);
    step = transport_.Send(std::move(request), [this, on_reply = std::move(on_reply)](io::HttpReply reply) {
      if (reply.status == 401) credentials_.Discard();
      on_reply(std::move(reply));
    });
  });
  return call;
}

Problem ApiClient::Explain(const io::HttpReply& reply, std::string_view verbs, const Resource& resource) const {
  if (reply.no_credentials) return {.cause = reply.failure, .fix = "check the kubeconfig or service account"};
  if (reply.untrusted) {
    return {.cause = fmt::format("cannot verify the API server at {}: {}", server(), reply.failure),
            .fix = "check certificate-authority and tls-server-name"};
  }
  if (reply.status == 0) {
    return {.cause = fmt::format("cannot reach the API server at {}: {}", server(), reply.failure),
            .fix = "check that it runs and that this address is right"};
  }
  if (reply.status == 401) {
    return {.cause = "the API server does not accept our credentials", .fix = "renew the token or client certificate"};
  }
  if (reply.status == 429) {
    return {.cause = "the API server is overloaded and asks us to wait",
            .fix = "if this lasts, check its flow control"};
  }
  const std::string message = ServerMessage(reply);
  const std::string name = fmt::format("{}{}{}", resource.plural, resource.group.empty() ? "" : ".", resource.group);
  if (const auto user = RefusedUser(message); user && reply.status == 403) {
    return {.cause = fmt::format("RBAC forbids user {} to {} {}", *user, verbs, name),
            .fix = cluster_.fix_for_missing_right};
  }
  if (reply.status == 404 && !resource.how_to_install.empty()) {
    return {.cause = fmt::format("the CRD {} is not installed", name), .fix = std::string(resource.how_to_install)};
  }
  return {.cause = fmt::format("cannot {} {}: the API server answered {}: {}", verbs, name, reply.status, message)};
}

Duration RetryDelay(const io::HttpReply& reply, io::Backoff& backoff) {
  const auto header = reply.headers.find("retry-after");
  const unsigned seconds = header == reply.headers.end() ? 0 : ParseInteger<unsigned>(header->second).value_or(0);
  const Duration asked = std::chrono::seconds(std::min(seconds, 600U));
  return std::max(io::RandomBetween(asked, asked + (asked / 4)), backoff.Next());
}

}  // namespace kube
