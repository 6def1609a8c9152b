#include "kube/client/blocking_client.h"

#include "base/error.h"
#include "io/http/curl_transport.h"
#include "kube/client/paths.h"

namespace kube {
namespace {

template <typename Sender>
io::HttpReply Await(io::EventLoop& loop, Sender& sender, io::HttpRequest request) {
  io::HttpReply reply;
  const io::Pending pending = sender.Send(std::move(request), [&](io::HttpReply answer) {
    reply = std::move(answer);
    loop.Stop();
  });
  loop.Run();
  return reply;
}

const Cluster& Required(const Cluster* cluster) {
  if (cluster == nullptr) Fail("there is no cluster to ask");
  return *cluster;
}

}  // namespace

io::HttpReply Fetch(io::HttpRequest request) {
  io::EventLoop loop;
  return Await(loop, *io::MakeCurlTransport(loop), std::move(request));
}

BlockingClient::BlockingClient(const Cluster* cluster)
    : transport_(io::MakeCurlTransport(loop_)), client_(loop_, *transport_, Required(cluster)) {}

io::HttpReply BlockingClient::Send(const std::string& method, std::string path, const Json& body) {
  return Await(
      loop_, client_,
      {.method = method,
       .url = std::move(path),
       .headers = {method == "PATCH" ? "Content-Type: application/merge-patch+json" : "Content-Type: application/json"},
       .body = body.View().Exists() ? body.Dump() : "",
       .timeout = std::chrono::seconds(5)});
}

Json BlockingClient::Require(const io::HttpReply& reply, std::string_view verb, const Resource& resource) const {
  if (!reply.Ok()) Fail("{}", client_.Explain(reply, verb, resource));
  return Json::Parse(reply.body);
}

Json BlockingClient::Find(const Resource& resource, const std::string& name) {
  const Json list = Require(Send("GET", SearchPath(resource, name)), "list", resource);
  return list["items"].Items().empty() ? Json() : Json(list["items"].Items().front());
}

std::vector<Budget> FetchBudgets(const Cluster* cluster, const std::string& name_space) {
  BlockingClient client(cluster);
  const std::string path = fmt::format("/apis/policy/v1/namespaces/{}/{}", UrlEscape(name_space), kBudgets.plural);
  return ReadBudgets(client.Require(client.Send("GET", path), "list", kBudgets).View());
}

}  // namespace kube
