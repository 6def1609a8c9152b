#include "estimator/node/kubelet_model.h"

#include <algorithm>
#include <set>

#include "base/error.h"

namespace estimator {
namespace {

Policy PolicyOf(const std::string& name) {
  if (name == "single-numa-node") return Policy::kSingleNumaNode;
  if (name == "restricted") return Policy::kRestricted;
  return name == "best-effort" ? Policy::kBestEffort : Policy::kNone;
}

// The position of the first that matches; the size if none does.
template <typename Items, typename Predicate>
size_t Position(const Items& items, const Predicate& matches) {
  return static_cast<size_t>(std::ranges::find_if(items, matches) - items.begin());
}

size_t ResourceOf(const Managers& managers, const kube::DeviceId& device) {
  return Position(managers.device_resources,
                  [&](const DeviceResource& resource) { return resource.name == device.resource; });
}

size_t LotOf(const Managers& managers, const kube::DeviceMap::value_type& device) {
  const size_t resource = ResourceOf(managers, device.first);
  const Mask nodes = MaskOf(managers, device.second);
  return Position(managers.device_groups,
                  [&](const DeviceGroup& lot) { return lot.resource == resource && lot.nodes == nodes; });
}

void AddDevices(const kube::DeviceMap& devices, bool healthy, Managers& managers) {
  for (const auto& device : devices) {
    const size_t resource = ResourceOf(managers, device.first);
    if (resource == managers.device_resources.size()) managers.device_resources.push_back({device.first.resource});
    managers.device_resources[resource].has_topology |= !device.second.empty();
    managers.device_resources[resource].any_healthy |= healthy;
    const size_t lot = LotOf(managers, device);
    if (lot == managers.device_groups.size())
      managers.device_groups.push_back({resource, MaskOf(managers, device.second)});
    ++managers.device_groups[lot].total;
  }
}

kube::MemoryPool PoolOf(const kube::MemoryBooks& books, topology::NumaId id, const std::string& type) {
  const auto node = books.find(id);
  return node != books.end() && node->second.pools.contains(type) ? node->second.pools.at(type) : kube::MemoryPool();
}

void AddMemory(const kube::MemoryBooks& books, Managers& managers) {
  std::set<std::string> types;
  for (const auto& [id, node] : books) {
    for (const auto& [type, pool] : node.pools) types.insert(type);
  }
  managers.memory_types.assign(types.begin(), types.end());
  for (const std::string& type : types) {
    std::vector<int64_t>& row = managers.allocatable_memory.emplace_back();
    for (const topology::NumaId id : managers.numa_ids) row.push_back(PoolOf(books, id, type).allocatable);
  }
}

}  // namespace

Managers ManagersOf(const snapshot::Snapshot& snapshot) {
  const topology::Machine& machine = *snapshot.machine;
  const kube::KubeletState& state = *snapshot.kubelet;
  const kube::KubeletConfig& config = *snapshot.kubelet_config;
  if (machine.numa_nodes.size() > kMaxNumaNodes)
    FailUnavailable("the kubelet's managers, and so the estimator, handle at most 64 NUMA nodes");
  Managers managers{.topology = {.policy = PolicyOf(config.topology_policy)},
                    .pod_scope = config.topology_scope == "pod",
                    .static_cpus = state.static_cpus,
                    .layout = CpuLayout(machine),
                    .full_cores_only = kube::IsOn(config.cpu_options, "full-pcpus-only"),
                    .distribute_across_numa = kube::IsOn(config.cpu_options, "distribute-cpus-across-numa"),
                    .align_by_cache = kube::IsOn(config.cpu_options, "prefer-align-cpus-by-uncorecache"),
                    .static_memory = state.static_memory};
  for (const topology::NumaNode& node : machine.numa_nodes) {
    managers.topology.all_nodes |= Bit(managers.nodes());
    managers.numa_ids.push_back(node.id);
    managers.numa_cpus.push_back(node.cpus);
    if (!kube::IsOn(config.topology_options, "prefer-closest-numa-nodes")) continue;
    std::vector<unsigned>& row = managers.topology.distances.emplace_back(machine.numa_nodes.size());
    std::ranges::transform(node.distances, row.begin(), [](const auto& entry) { return entry.second; });
  }
  for (const topology::CpuSet& core : machine.cores) {
    if (!state.allocatable_cpus.Includes(core)) managers.reserved_cores |= core;
  }
  AddMemory(state.memory, managers);
  AddDevices(state.healthy_devices, true, managers);
  AddDevices(state.unhealthy_devices, false, managers);
  return managers;
}

FreeResources StockOf(const Managers& managers, const kube::KubeletState& state) {
  FreeResources stock{.devices = std::vector<int64_t>(managers.device_groups.size())};
  for (const topology::CpuSet& cpus : managers.numa_cpus)
    stock.cpus |= cpus & (state.allocatable_cpus - state.ownerless_cpus);
  for (const std::string& type : managers.memory_types) {
    for (const topology::NumaId id : managers.numa_ids) {
      const kube::MemoryPool pool = PoolOf(state.memory, id, type);
      stock.memory.push_back(std::max<int64_t>(pool.allocatable - pool.used, 0));
    }
  }
  for (const topology::NumaId id : managers.numa_ids) {
    const auto node = state.memory.find(id);
    const bool booked = node != state.memory.end();
    stock.groups.push_back(
        {booked ? node->second.assignments : 0, MaskOf(managers, booked ? node->second.group : topology::NumaSet{id})});
  }
  for (const kube::Holder& holder : state.holders) stock.cpus -= kube::TotalOf(holder).cpus;
  for (const auto& device : kube::FreeDevices(state)) ++stock.devices[LotOf(managers, device)];
  return stock;
}

PodAllocation HeldOf(const Managers& managers, const kube::KubeletState& state, const kube::Holding& holding) {
  PodAllocation held;
  for (const topology::CpuSet& cpus : managers.numa_cpus) held.cpus |= cpus & holding.cpus;
  for (const kube::MemoryBlock& block : holding.memory) {
    const size_t type =
        Position(managers.memory_types, [&](const std::string& name) { return name == block.resource; });
    if (type < managers.memory_types.size()) held.memory.push_back({type, block.size, MaskOf(managers, block.nodes)});
  }
  for (const auto& [device, nodes] : holding.devices) {
    const auto healthy = state.healthy_devices.find(device);
    if (healthy == state.healthy_devices.end()) continue;
    held.devices.resize(managers.device_groups.size());
    ++held.devices[LotOf(managers, *healthy)];
  }
  return held;
}

Mask MaskOf(const Managers& managers, const topology::NumaSet& nodes) {
  Mask mask = 0;
  for (size_t i = 0; i < managers.nodes(); ++i) mask |= nodes.Contains(managers.numa_ids[i]) ? Bit(i) : 0;
  return mask;
}

std::vector<topology::NumaId> IdsOf(const Managers& managers, Mask mask) {
  std::vector<topology::NumaId> ids;
  for (; mask != 0; mask &= mask - 1) ids.push_back(managers.numa_ids[Lowest(mask)]);
  return ids;
}

}  // namespace estimator
