#include "estimator/manifests/running.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace estimator {

OwnPods::OwnPods(std::span<const Workload> workloads, Of which) : workloads_(workloads) {
  for (size_t i = 0; i < workloads.size(); ++i) {
    const Workload& workload = workloads[i];
    if (workload.kind == "Pod" && which == Of::kAnyWorkload) bare_pods_.emplace(workload.pod->FullName(), i);
    if (!workload.own_pods.empty() && (workload.exported || which != Of::kExportedControllers))
      selectors_.Add(i, workload.own_pods, {workload.pod->name_space});
  }
}

std::vector<OwnPods::Found> OwnPods::Among(const kube::Pods& pods) const {
  std::vector<Found> found;
  if (selectors_.empty() && bare_pods_.empty()) return found;
  for (const auto& pod : pods) {
    if (pod->terminating || pod->finished) continue;
    std::vector<size_t> owners = selectors_.MaySelect(*pod);
    std::erase_if(owners, [&](size_t i) { return !kube::Matches(workloads_[i].own_pods, pod->labels); });
    if (const auto named = bare_pods_.find(pod->FullName()); named != bare_pods_.end()) owners = {named->second};
    if (owners.empty()) continue;
    // Selectors may overlap, as a canary's does with its main workload's. The narrowest has the pod, and of equals
    // one that is known to exist.
    const size_t owner = std::ranges::max(
        owners, {}, [&](size_t i) { return std::pair(workloads_[i].own_pods.size(), workloads_[i].exported); });
    found.push_back({owner, kube::EffectiveRequests(*pod) != kube::EffectiveRequests(*workloads_[owner].pod)});
  }
  return found;
}

void Deduct(std::span<const OwnPods::Found> found, FoundOn where, std::span<Workload> workloads) {
  struct Count {
    int64_t running = 0;
    bool any_of_other_size = false;
  };
  std::map<size_t, Count> counts;
  for (const OwnPods::Found& one : found) {
    Count& count = counts[one.workload];
    ++count.running;
    count.any_of_other_size = count.any_of_other_size || one.has_other_size;
  }
  for (const auto& [position, count] : counts) {
    Workload& workload = workloads[position];
    if (workload.pod->of_daemon_set && workload.kind == "Pod") continue;  // It stands for its DaemonSet.
    if (workload.pod->of_daemon_set && where == FoundOn::kAllNodes) {
      workload.warnings.push_back(
          fmt::format("it runs {} already, and wants a pod only on the nodes that have none", count.running));
    } else {
      const int64_t more = std::max<int64_t>(workload.wanted - count.running, 0);
      workload.warnings.push_back(fmt::format("it wants {} and runs {} already, which leaves {} to place",
                                              workload.wanted, count.running, more));
      workload.wanted = more;
    }
    if (count.any_of_other_size)
      workload.warnings.emplace_back("its running pods request other amounts, and replacing them is not counted");
  }
  for (Workload& workload : workloads) workload.exported = false;
}

}  // namespace estimator
