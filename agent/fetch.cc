#include "agent/fetch.h"

#include "agent/event_loop.h"
#include "cnr/report_json.h"
#include "kube/api/client.h"
#include "kube/io/curl_transport.h"
#include "topology/error.h"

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

// Null for a 404.
kube::Json Get(const kube::Cluster* cluster, const kube::Resource& resource, const char* verb, std::string path) {
  if (cluster == nullptr) Fail("there is no cluster to ask");
  EventLoop loop;
  const auto transport = kube::MakeCurlTransport(loop);
  kube::ApiClient client(loop, *transport, *cluster);
  const kube::HttpReply reply = Await(loop, client, {.url = std::move(path), .timeout = std::chrono::seconds(5)});
  if (reply.status == 404) return {};
  if (!reply.Ok()) Fail("{}", client.Explain(reply, verb, resource));
  return kube::Json::Parse(reply.body);
}

}  // namespace

kube::HttpReply Fetch(kube::HttpRequest request) {
  EventLoop loop;
  return Await(loop, *kube::MakeCurlTransport(loop), std::move(request));
}

std::vector<kube::Budget> FetchBudgets(const kube::Cluster* cluster, const std::string& name_space) {
  const std::string path =
      fmt::format("/apis/policy/v1/namespaces/{}/{}", kube::UrlEscape(name_space), kube::kBudgets.plural);
  return kube::ReadBudgets(Get(cluster, kube::kBudgets, "list", path).View());
}

kube::Json FetchCnr(const kube::Cluster* cluster, const std::string& node_name) {
  return Get(cluster, cnr::kResource, "get", cnr::kResource.ObjectPath(node_name));
}

}  // namespace agent
