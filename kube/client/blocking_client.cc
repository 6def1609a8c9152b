#include "kube/client/blocking_client.h"

#include "base/error.h"
#include "io/http/curl_transport.h"

namespace agent {
namespace {

template <typename Sender>
kube::HttpReply Await(EventLoop& loop, Sender& sender, kube::HttpRequest request) {
  kube::HttpReply reply;
  const kube::Pending pending = sender.Send(std::move(request), [&](kube::HttpReply answer) {
    reply = std::move(answer);
    loop.Stop();
  });
  loop.Run();
  return reply;
}

const kube::Cluster& Required(const kube::Cluster* cluster) {
  if (cluster == nullptr) Fail("there is no cluster to ask");
  return *cluster;
}

}  // namespace

kube::HttpReply Fetch(kube::HttpRequest request) {
  EventLoop loop;
  return Await(loop, *kube::MakeCurlTransport(loop), std::move(request));
}

BlockingClient::BlockingClient(const kube::Cluster* cluster)
    : transport_(kube::MakeCurlTransport(loop_)), client_(loop_, *transport_, Required(cluster)) {}

kube::HttpReply BlockingClient::Send(const std::string& method, std::string path, const kube::Json& body) {
  return Await(
      loop_, client_,
      {.method = method,
       .url = std::move(path),
       .headers = {method == "PATCH" ? "Content-Type: application/merge-patch+json" : "Content-Type: application/json"},
       .body = body.View().Exists() ? body.Dump() : "",
       .timeout = std::chrono::seconds(5)});
}

kube::Json BlockingClient::Require(const kube::HttpReply& reply, std::string_view verb,
                                   const kube::Resource& resource) const {
  if (!reply.Ok()) Fail("{}", client_.Explain(reply, verb, resource));
  return kube::Json::Parse(reply.body);
}

kube::Json BlockingClient::Find(const kube::Resource& resource, const std::string& name) {
  const kube::Json list = Require(Send("GET", resource.SearchPath(name)), "list", resource);
  return list["items"].Items().empty() ? kube::Json() : kube::Json(list["items"].Items().front());
}

std::vector<kube::Budget> FetchBudgets(const kube::Cluster* cluster, const std::string& name_space) {
  BlockingClient client(cluster);
  const std::string path =
      fmt::format("/apis/policy/v1/namespaces/{}/{}", kube::UrlEscape(name_space), kube::kBudgets.plural);
  return kube::ReadBudgets(client.Require(client.Send("GET", path), "list", kube::kBudgets).View());
}

}  // namespace agent
