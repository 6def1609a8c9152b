#include "fleet/api/read_cluster.h"

#include <array>
#include <utility>

#include "cnr/report_json.h"
#include "kube/client/paths.h"

namespace fleet {

Fleet ReadCluster(kube::BlockingClient& client, const std::string& only_node, const Progress& progress,
                  PodReading reading) {
  struct Kind {
    kube::PagedList::Query query;
    void (ListedCluster::*add)(JsonView);
    void (ListedCluster::*forget)();
    size_t done = 0;
    size_t remaining = 0;
  };
  const std::string by_name = only_node.empty() ? "" : "metadata.name=" + kube::FieldValue(only_node);
  // The server says how many pods remain only if it need not filter them, and finished ones are few.
  const std::string by_node = only_node.empty() ? "" : "spec.nodeName=" + kube::FieldValue(only_node);
  std::array kinds = {
      Kind{{.resource = kube::kNodes, .field_selector = by_name}, &ListedCluster::AddNode, &ListedCluster::ForgetNodes},
      // With outside content, one may have over a megabyte.
      Kind{{.resource = cnr::kResource, .field_selector = by_name, .page_size = 100},
           &ListedCluster::AddCnr,
           &ListedCluster::ForgetCnrs},
      Kind{{.resource = kube::kPods, .field_selector = by_node}, &ListedCluster::AddPod, &ListedCluster::ForgetPods},
      Kind{{.resource = kube::kNamespaces}, &ListedCluster::AddNamespace, &ListedCluster::ForgetNamespaces}};

  ListedCluster listed(reading);
  std::vector<kube::BlockingClient::List> lists;
  for (Kind& kind : kinds) {
    kube::PagedList::Handlers& handlers = lists.emplace_back(kube::BlockingClient::List{.query = kind.query}).handlers;
    handlers.on_item = [&](JsonView object) {
      (listed.*kind.add)(object);
      ++kind.done;
    };
    handlers.on_restart = [&] {
      (listed.*kind.forget)();
      kind.done = 0;
    };
    handlers.on_page = [&](int64_t remaining) {
      kind.remaining = static_cast<size_t>(remaining);
      size_t done = 0;
      size_t total = 0;
      for (const Kind& any : kinds) {
        done += any.done;
        total += any.done + any.remaining;
      }
      if (progress && total > 0) progress(done, total);
    };
  }
  const WallTime started = std::chrono::system_clock::now();
  std::vector<kube::PagedList::Outcome> outcomes = client.Run(std::move(lists));
  if (!outcomes.back().problem.empty()) listed.ForgetNamespaces();
  outcomes.pop_back();
  // All the rights that are missing, so that nobody has to ask for them one by one.
  Problem failure;
  for (const kube::PagedList::Outcome& outcome : outcomes) {
    if (failure.empty()) {
      failure = outcome.problem;
    } else if (outcome.status == 403 && outcome.problem.fix == failure.fix) {
      failure.cause += "; " + outcome.problem.cause;
    }
  }
  if (!failure.empty()) FailUnavailable(failure);
  return std::move(listed).Finish(started);
}

}  // namespace fleet
