#include "estimator/packing/usage.h"

#include <algorithm>
#include <numeric>

#include "estimator/judge/verdict.h"

namespace estimator {
namespace {

constexpr size_t kMaxFillers = 100;

using ByNuma = std::vector<int64_t>;

// Lowers the amounts in proportion, so that their sum is at most `total`.
ByNuma Within(ByNuma amounts, int64_t total) {
  __extension__ using Wide = __int128;
  const int64_t sum = std::reduce(amounts.begin(), amounts.end());
  for (int64_t& amount : amounts) amount = sum > total ? static_cast<int64_t>(Wide{amount} * total / sum) : amount;
  return amounts;
}

// A device on several NUMA nodes counts on the lowest.
ByNuma Devices(const Managers& managers, const FreeResources* stock, const std::string& resource) {
  ByNuma amounts(managers.nodes());
  for (size_t i = 0; i < managers.device_groups.size(); ++i) {
    const DeviceGroup& lot = managers.device_groups[i];
    if (lot.nodes != 0 && managers.device_resources[lot.resource].name == resource)
      amounts[Lowest(lot.nodes)] += stock != nullptr ? stock->devices[i] : lot.total;
  }
  return amounts;
}

// What no pod has pinned; with no stock, on a node without pods.
ByNuma Unpinned(const NodeModel& model, const FreeResources* stock, const NodeResource& resource) {
  const Managers& managers = model.managers;
  const snapshot::Snapshot& snapshot = model.snapshot;
  if (kube::IsExtended(resource.name)) return Devices(managers, stock, resource.name);
  const auto type =
      static_cast<size_t>(std::ranges::find(managers.memory_types, resource.name) - managers.memory_types.begin());
  ByNuma amounts;
  for (size_t i = 0; i < managers.nodes(); ++i) {
    const topology::NumaNode& node = snapshot.machine->numa_nodes[i];
    if (resource.name == kube::kCpu && managers.static_cpus) {
      const topology::CpuSet& cpus = stock != nullptr ? stock->cpus : snapshot.kubelet->allocatable_cpus;
      amounts.push_back(1000 * static_cast<int64_t>(cpus.CountCommon(node.cpus)));
    } else if (type < managers.memory_types.size()) {
      amounts.push_back(stock != nullptr ? stock->memory[(type * managers.nodes()) + i]
                                         : managers.allocatable_memory[type][i]);
    } else {
      amounts.push_back(resource.name == kube::kMemory
                            ? node.OrdinaryMemory()
                            : ToAmount(resource.name, kube::AmountOf(kube::CapacityOf(node), resource.name)));
    }
  }
  return amounts;
}

NodeState Filled(const NodeModel& model, NodeState state, std::span<const Item* const> fillers) {
  Room room(model, state);
  for (const Item* item : fillers) {
    if (!room.Covers(item->need)) continue;
    Placer placer(model, state, item->demand);
    Effort effort(10 * kEffortForOnePod);
    bool any = false;
    while (placer.Place(effort)) any = true;
    if (any) room = Room(model, state);
  }
  return state;
}

}  // namespace

std::vector<const Item*> Fillers(std::span<const Item> items, std::span<const int64_t> placed) {
  std::vector<const Item*> fillers;
  for (size_t i = items.size(); i-- > 0 && fillers.size() < kMaxFillers;) {
    if (placed[i] > 0 && (fillers.empty() || fillers.back()->shape != items[i].shape)) fillers.push_back(&items[i]);
  }
  std::ranges::reverse(fillers);
  return fillers;
}

Usage UsageOf(const NodeModel& model, const NodeState& state, std::span<const Item* const> fillers) {
  const NodeState full = Filled(model, state, fillers);
  Usage usage{.numa = std::vector<std::vector<Use>>(model.managers.nodes())};
  for (size_t r = 0; r < model.resources.size(); ++r) {
    const NodeResource& resource = model.resources[r];
    if (resource.allocatable == 0) continue;
    const auto free_in = [&](const NodeState& of) {
      return std::max<int64_t>(resource.allocatable - of.requested[r], 0);
    };
    usage.node.push_back({resource.name, resource.allocatable, state.requested[r], free_in(full)});
    if (r == 0 || resource.name == kube::kStorage) continue;
    const ByNuma all = Within(Unpinned(model, nullptr, resource), resource.allocatable);
    const ByNuma free = Within(Unpinned(model, &state.stock, resource), free_in(state));
    const ByNuma stranded = Within(Unpinned(model, &full.stock, resource), free_in(full));
    for (size_t i = 0; i < all.size(); ++i) {
      const int64_t left = std::min(free[i], all[i]);
      if (all[i] > 0) usage.numa[i].push_back({resource.name, all[i], all[i] - left, std::min(stranded[i], left)});
    }
  }
  return usage;
}

}  // namespace estimator
