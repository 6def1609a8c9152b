#include "estimator/packing/usage.h"

#include <algorithm>
#include <numeric>

#include "estimator/judge/amount.h"
#include "estimator/judge/verdict.h"

namespace estimator {
namespace {

constexpr size_t kMaxFillers = 100;

using ByNuma = std::vector<int64_t>;

// Lowers the amounts in proportion, so that their sum is at most `total`.
ByNuma ScaledDownTo(int64_t total, ByNuma amounts) {
  const int64_t sum = std::reduce(amounts.begin(), amounts.end());
  if (sum <= total) return amounts;
  for (int64_t& amount : amounts) amount = static_cast<int64_t>(Wide{amount} * total / sum);
  return amounts;
}

// What the managers have on a node without any pod.
FreeResources AllFree(const NodeModel& model) {
  FreeResources all;
  all.cpus = model.snapshot.kubelet->allocatable_cpus;
  for (const std::vector<int64_t>& of_type : model.managers.allocatable_memory)
    all.memory.insert(all.memory.end(), of_type.begin(), of_type.end());
  for (const DeviceGroup& group : model.managers.device_groups) all.devices.push_back(group.total);
  return all;
}

// A device on several NUMA nodes counts on the lowest.
ByNuma FreeDevicesByNuma(const Managers& managers, const FreeResources& free, const std::string& resource) {
  ByNuma amounts(managers.nodes());
  for (size_t i = 0; i < managers.device_groups.size(); ++i) {
    const DeviceGroup& group = managers.device_groups[i];
    if (group.nodes != 0 && managers.device_resources[group.resource].name == resource)
      amounts[Lowest(group.nodes)] += free.devices[i];
  }
  return amounts;
}

// Of CPUs, memory or hugepages. Where no manager pins the resource, that is all that the hardware has.
int64_t UnpinnedOn(const NodeModel& model, const FreeResources& free, const std::string& resource, size_t node) {
  const Managers& managers = model.managers;
  if (resource == kube::kCpu && managers.static_cpus)
    return 1000 * static_cast<int64_t>(free.cpus.CountCommon(managers.numa_cpus[node]));
  for (size_t type = 0; type < managers.memory_types.size(); ++type) {
    if (managers.memory_types[type] == resource) return free.memory[managers.MemoryIndex(type, node)];
  }
  const topology::NumaNode& hardware = model.snapshot.machine->numa_nodes[node];
  if (resource == kube::kMemory) return hardware.OrdinaryMemory();
  return ToAmount(resource, kube::AmountOf(kube::CapacityOf(hardware), resource));
}

// What no pod has pinned.
ByNuma Unpinned(const NodeModel& model, const FreeResources& free, const std::string& resource) {
  if (kube::IsExtended(resource)) return FreeDevicesByNuma(model.managers, free, resource);
  ByNuma amounts(model.managers.nodes());
  for (size_t node = 0; node < amounts.size(); ++node) amounts[node] = UnpinnedOn(model, free, resource, node);
  return amounts;
}

// The node after it has taken as many more pods of each filler as it can.
NodeState Filled(const NodeModel& model, NodeState state, std::span<const Fitting* const> fillers) {
  ResourceVector free = ResourceVector::FreeOn(model, state);
  for (const Fitting* filler : fillers) {
    if (!free.Covers(filler->needed)) continue;
    Placer placer(model, state, filler->demand);
    Effort effort(10 * kEffortForOnePod);
    bool any_placed = false;
    while (true) {
      if (!placer.Place(effort)) break;
      any_placed = true;
    }
    if (any_placed) free = ResourceVector::FreeOn(model, state);
  }
  return state;
}

}  // namespace

std::vector<const Fitting*> Fillers(const NodeModel& model, std::vector<Load> loads) {
  // Those of one shape are neighbours.
  loads.erase(std::ranges::unique(loads, {}, &Load::shape).begin(), loads.end());
  std::ranges::stable_sort(loads, std::greater(),
                           [&](const Load& one) { return ShareOf(model, one.fitting->demand).sum; });
  std::vector<const Fitting*> fillers;
  for (const Load& load : std::span(loads).last(std::min(loads.size(), kMaxFillers))) fillers.push_back(load.fitting);
  return fillers;
}

Usage UsageOf(const NodeModel& model, const NodeState& state, std::span<const Fitting* const> fillers) {
  const NodeState full = Filled(model, state, fillers);
  const FreeResources all_free = AllFree(model);
  Usage usage;
  usage.numa.resize(model.managers.nodes());
  for (size_t r = 0; r < model.resources.size(); ++r) {
    const NodeResource& resource = model.resources[r];
    if (resource.allocatable == 0) continue;
    const int64_t free_now = std::max<int64_t>(resource.allocatable - state.requested[r], 0);
    const int64_t free_when_full = std::max<int64_t>(resource.allocatable - full.requested[r], 0);
    usage.node.push_back({.resource = resource.name,
                          .allocatable = resource.allocatable,
                          .used = state.requested[r],
                          .stranded = free_when_full});
    if (resource.name == kube::kPodCount || resource.name == kube::kStorage) continue;  // No NUMA node has these.

    const ByNuma all = ScaledDownTo(resource.allocatable, Unpinned(model, all_free, resource.name));
    const ByNuma free = ScaledDownTo(free_now, Unpinned(model, state.free, resource.name));
    const ByNuma stranded = ScaledDownTo(free_when_full, Unpinned(model, full.free, resource.name));
    for (size_t node = 0; node < all.size(); ++node) {
      if (all[node] <= 0) continue;
      const int64_t left = std::min(free[node], all[node]);
      usage.numa[node].push_back({.resource = resource.name,
                                  .allocatable = all[node],
                                  .used = all[node] - left,
                                  .stranded = std::min(stranded[node], left)});
    }
  }
  return usage;
}

}  // namespace estimator
