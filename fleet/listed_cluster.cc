#include "fleet/listed_cluster.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "kube/objects/pod_json.h"

namespace fleet {
namespace {

std::string NameOfObject(JsonView object) { return object["metadata"]["name"].Required().String(); }

void AddWaiting(JsonView object, estimator::Input& waiting) {
  if (object["metadata"]["deletionTimestamp"].Exists()) return;
  try {
    estimator::Workload workload = estimator::ReadWorkload("Pod", object["metadata"], object);
    workload.warnings.clear();  // The API server has accepted it.
    if (workload.pod->of_daemon_set) {
      waiting.passed_over.push_back(
          {"Pod", workload.pod->FullName(), "it is a DaemonSet's, and waits for its own node"});
    } else if (!workload.pod->finished) {
      waiting.workloads.push_back(std::move(workload));
    }
  } catch (const std::runtime_error& error) {
    waiting.passed_over.push_back(
        {"Pod", NameOfObject(object), ProblemOf(error).Within("it cannot be read").Text(), /*makes_pods=*/true});
  }
}

}  // namespace

BoundPod ReadBoundPod(JsonView object) {
  BoundPod bound{.pod = std::make_shared<kube::Pod>(kube::ReadPod(object))};
  if (bound.pod->acknowledged) bound.started = object["status"]["startTime"].ParseWith(ParseTime);
  return bound;
}

void ListedCluster::AddNode(JsonView object) { nodes_[NameOfObject(object)] = ReadPublishedNode(object); }

void ListedCluster::AddCnr(JsonView object) { cnrs_[NameOfObject(object)] = ReadPublishedCnr(object); }

void ListedCluster::AddPod(JsonView object) {
  const std::string node = object["spec"]["nodeName"].String();
  if (node.empty()) {
    if (reading_.waiting != nullptr) AddWaiting(object, *reading_.waiting);
    return;
  }
  PodsOfNode& of_node = pods_[node];
  try {
    BoundPod bound = ReadBoundPod(object);
    if (reading_.for_moving) kube::ReadForMoving(object, *bound.pod);
    if (!bound.pod->finished) of_node.pods.push_back(std::move(bound));
  } catch (const std::runtime_error& error) {
    of_node.unread = ProblemOf(error).Within(fmt::format("its pod {} cannot be read", NameOfObject(object)));
  }
}

void ListedCluster::ForgetPods() {
  pods_.clear();
  if (reading_.waiting != nullptr) *reading_.waiting = {};
}

void ListedCluster::AddNamespace(JsonView object) {
  if (!namespaces_) namespaces_.emplace();
  (*namespaces_)[NameOfObject(object)] = object["metadata"]["labels"].StringsByKey();
}

// A list shows only each pod's last resourceVersion. That is the one of its binding until the kubelet writes its
// status, and from then on only the second in which the kubelet saw it tells.
kube::Pods InOrderOfArrival(std::vector<BoundPod> bound, uint64_t& last_arrival) {
  std::ranges::sort(
      bound, {}, [](const BoundPod& one) { return std::tuple(!one.pod->acknowledged, one.started, one.pod->arrival); });
  kube::Pods pods;
  pods.reserve(bound.size());
  for (size_t i = 0; i < bound.size(); ++i) {
    const bool same_second = i > 0 && bound[i].pod->acknowledged && bound[i].started == bound[i - 1].started;
    if (!same_second) ++last_arrival;
    bound[i].pod->arrival = last_arrival;
    pods.push_back(bound[i].pod);
  }
  return pods;
}

Fleet ListedCluster::Finish(WallTime read_at) && {
  const auto decoder = std::make_shared<cnr::AdmissionDecoder>();
  std::vector<Fleet::Loader> loaders;
  loaders.reserve(nodes_.size());
  uint64_t last_arrival = 0;
  for (auto& [name, node] : nodes_) {
    NodeParts parts{.name = name, .node = std::move(node)};
    if (auto cnr = cnrs_.extract(name)) parts.cnr = std::move(cnr.mapped());
    if (auto of_node = pods_.extract(name)) {
      parts.pods = InOrderOfArrival(std::move(of_node.mapped().pods), last_arrival);
      parts.unread_pod = std::move(of_node.mapped().unread);
    }
    loaders.emplace_back([parts = std::move(parts), read_at, decoder] { return RecordOf(parts, read_at, *decoder); });
  }
  return Fleet(std::move(loaders), std::move(namespaces_));
}

}  // namespace fleet
