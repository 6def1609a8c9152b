#include "kube/kubelet/katalyst_allocations.h"

#include <utility>

namespace kube {
namespace {

// Mirrors reviseSharedCoresPodAllocated in pkg/agent/resourcemanager/fetcher/kubelet/topology/topology_adapter.go of
// katalyst-core: a pod that shares its NUMA node's pool counts with its requests.
AmountsByNuma ShareOf(const Pod& pod, AmountsByNuma listed) {
  if (pod.qos_level == "dedicated_cores" || listed.size() != 1) return listed;
  const ResourceList requests = EffectiveRequests(pod);
  for (const char* resource : {kCpu, kMemory}) listed.begin()->second[resource] = AmountOf(requests, resource);
  return listed;
}

// Each resource has a plugin of its own, which may be silent while the others answer.
void Renew(AmountsByNuma& known, const AmountsByNuma& listed) {
  ResourceList named;
  for (const auto& [numa, amounts] : listed) AddTo(named, amounts);
  for (auto& [numa, amounts] : known)
    std::erase_if(amounts, [&](const auto& one) { return named.contains(one.first); });
  for (const auto& [numa, amounts] : listed) AddTo(known[numa], amounts);
  std::erase_if(known, [](const auto& node) { return node.second.empty(); });
}

}  // namespace

bool IsBoundByKatalyst(const Pod& pod) {
  return pod.numa_binding && pod.acknowledged && !pod.finished && pod.qos_level != "reclaimed_cores";
}

KatalystAllocations AllocationsOf(const Pods& pods, const KatalystList& list, const KatalystAllocations& before) {
  KatalystAllocations allocations;
  for (const auto& pod : pods) {
    if (!IsBoundByKatalyst(*pod)) continue;
    AmountsByNuma amounts;
    if (const auto known = before.find(pod->uid); known != before.end()) amounts = known->second;
    const auto listed = list.find({pod->name_space, pod->name});
    if (listed != list.end()) Renew(amounts, ShareOf(*pod, listed->second));
    if (!amounts.empty()) allocations[pod->uid] = std::move(amounts);
  }
  return allocations;
}

}  // namespace kube
