#include "estimator/planning/moving.h"

#include <algorithm>
#include <utility>

namespace estimator {
namespace {

constexpr const char* kCordonTaint = "node.kubernetes.io/unschedulable";

kube::Constraints AssumedConstraints(const kube::Pod& pod, const NodeModel& node) {
  kube::Constraints constraints = pod.constraints ? *pod.constraints : kube::Constraints();
  if (pod.constraints) return constraints;
  for (const kube::Taint& taint : node.node().taints) {
    if (!taint.key.starts_with("node.kubernetes.io/"))
      constraints.tolerations.push_back({.key = taint.key, .value = taint.value, .effect = taint.effect});
  }
  return constraints;
}

}  // namespace

bool WouldMove(const kube::Pod& pod) {
  return !pod.of_daemon_set && pod.static_uid.empty() && !pod.terminating && !pod.finished;
}

Workload Successor(const kube::Pod& pod, const NodeModel& node) {
  kube::Constraints constraints =
      pod.constraints_for_moving ? *pod.constraints_for_moving : AssumedConstraints(pod, node);
  constraints.node_name.clear();
  constraints.preferred_node_terms.clear();
  constraints.preferred_affinity.clear();
  constraints.preferred_anti_affinity.clear();
  auto next = std::make_shared<kube::Pod>(kube::Pod{.name_space = pod.name_space,
                                                    .name = pod.name,
                                                    .labels = pod.labels,
                                                    .qos_level = pod.qos_level,
                                                    .containers = pod.containers,
                                                    .pod_resources = pod.pod_resources,
                                                    .overhead = pod.overhead,
                                                    .host_ports = pod.host_ports,
                                                    .anti_affinity = pod.anti_affinity,
                                                    .priority = pod.priority,
                                                    .local_storage = pod.local_storage,
                                                    .volume_claims = pod.volume_claims,
                                                    .resource_claims = pod.resource_claims,
                                                    .is_bare = pod.is_bare});
  next->constraints = std::make_shared<const kube::Constraints>(std::move(constraints));
  for (kube::Container& container : next->containers) container.granted = {};
  Workload workload{.kind = "Pod", .wanted = 0, .pod = std::move(next)};
  if (pod.volume_claims) workload.not_evaluated.push_back({.what = Unchecked::kVolumes});
  if (pod.resource_claims) workload.not_evaluated.push_back({.what = Unchecked::kResourceClaims});
  if (pod.numa_binding) workload.not_evaluated.push_back({.what = Unchecked::kNumaBinding});
  return workload;
}

std::shared_ptr<const NodeModel> Drained(const NodeModel& node) {
  auto drained = std::make_shared<NodeModel>(node);
  std::erase_if(drained->state.pods, [](const kube::Pod* pod) { return WouldMove(*pod); });
  if (drained->snapshot.node)
    drained->snapshot.node->taints.push_back({.key = kCordonTaint, .effect = kube::kNoSchedule});
  return drained;
}

}  // namespace estimator
