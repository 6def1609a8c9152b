#include "kube/client/blocking_client.h"

#include "base/error.h"
#include "io/http/curl_transport.h"
#include "io/http/fetch.h"
#include "kube/client/paths.h"

namespace kube {
namespace {

const Cluster& Required(const Cluster* cluster) {
  if (cluster == nullptr) FailUnavailable("there is no cluster to ask");
  return *cluster;
}

}  // namespace

BlockingClient::BlockingClient(const Cluster* cluster)
    : transport_(io::MakeCurlTransport(loop_)), client_(loop_, *transport_, Required(cluster)) {}

io::HttpReply BlockingClient::Send(const std::string& method, std::string path, const Json& body) {
  const std::string type = method == "PATCH" ? "application/merge-patch+json" : "application/json";
  return io::AwaitReply(loop_, client_,
                        {.method = method,
                         .url = std::move(path),
                         .headers = {"Content-Type: " + type},
                         .body = body.View().Exists() ? body.Dump() : "",
                         .timeout = std::chrono::seconds(5)});
}

Json BlockingClient::Require(const io::HttpReply& reply, std::string_view verb, const Resource& resource) const {
  if (!reply.Ok()) FailUnavailable(client_.Explain(reply, verb, resource));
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
