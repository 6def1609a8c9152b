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

bool BlockingClient::IsAllowed(Json attributes) {
  constexpr Resource kReviews{"authorization.k8s.io", "v1", "selfsubjectaccessreviews"};
  const Json question = Json::Object().Add("spec", Json::Object().Add("resourceAttributes", std::move(attributes)));
  return Require(Send("POST", CollectionPath(kReviews), question), "create", kReviews)["status"]["allowed"].Bool();
}

Json BlockingClient::Find(const Resource& resource, const std::string& name) {
  const Json list = Require(Send("GET", SearchPath(resource, name)), "list", resource);
  return list["items"].Items().empty() ? Json() : Json(list["items"].Items().front());
}

std::vector<PagedList::Outcome> BlockingClient::Run(std::vector<List> lists) {
  std::vector<PagedList::Outcome> outcomes(lists.size());
  std::vector<io::Pending> running;
  size_t unfinished = lists.size();
  for (List& list : lists) {
    list.handlers.on_end = [&, position = running.size()](const PagedList::Outcome& outcome) {
      outcomes[position] = outcome;
      if (--unfinished == 0) loop_.Stop();
    };
    running.push_back(std::make_unique<PagedList>(loop_, client_, std::move(list.query), std::move(list.handlers)));
  }
  if (!lists.empty()) loop_.Run();
  return outcomes;
}

std::vector<Json> BlockingClient::ListAll(PagedList::Query query) {
  std::vector<Json> objects;
  List list{.query = std::move(query)};
  list.handlers.on_item = [&](JsonView object) { objects.emplace_back(object); };
  list.handlers.on_restart = [&] { objects.clear(); };
  const Problem problem = Run({std::move(list)}).front().problem;
  if (!problem.empty()) FailUnavailable(problem);
  return objects;
}

std::vector<Budget> FetchBudgets(const Cluster* cluster, const std::string& name_space) {
  BlockingClient client(cluster);
  return FetchBudgets(client, name_space);
}

std::vector<Budget> FetchBudgets(BlockingClient& client, const std::string& name_space) {
  const std::string path = CollectionPath(kBudgets, name_space);
  return ReadBudgets(client.Require(client.Send("GET", path), "list", kBudgets).View());
}

}  // namespace kube
