#include "estimator/node/kubelet_model.h"

#include <algorithm>
#include <set>
#include <string>

#include "base/error.h"

namespace estimator {
namespace {

// One that is not modelled counts as none, and is a caveat.
Policy PolicyOf(const std::string& name) {
  if (name == "single-numa-node") return Policy::kSingleNumaNode;
  if (name == "restricted") return Policy::kRestricted;
  if (name == "best-effort") return Policy::kBestEffort;
  return Policy::kNone;
}

// Of the first that matches; the size if none does.
template <typename Items, typename Predicate>
size_t PositionOf(const Items& items, const Predicate& matches) {
  return static_cast<size_t>(std::ranges::find_if(items, matches) - items.begin());
}

size_t DeviceGroupOf(const Managers& managers, const kube::DeviceId& device, const topology::NumaSet& nodes) {
  const size_t resource = DeviceResourceOf(managers, device.resource);
  const Mask mask = MaskOf(managers, nodes);
  return PositionOf(managers.device_groups,
                    [&](const DeviceGroup& group) { return group.resource == resource && group.nodes == mask; });
}

void AddNumaNodes(const topology::Machine& machine, Managers& managers) {
  for (const topology::NumaNode& node : machine.numa_nodes) {
    managers.topology.all_nodes |= Bit(managers.nodes());
    if (!node.cpus.empty()) managers.installed_cpus.push_back({Bit(managers.nodes()), std::ssize(node.cpus)});
    managers.numa_ids.push_back(node.id);
    managers.numa_cpus.push_back(node.cpus);
  }
  for (const CpuLayout::Unit& socket : managers.layout->sockets()) {
    Mask& nodes = managers.sockets.emplace_back();
    for (size_t node = 0; node < managers.nodes(); ++node) {
      if (socket.cpus.Overlaps(managers.numa_cpus[node])) nodes |= Bit(node);
    }
  }
}

// A node whose distances are unknown gets a row of zeros.
void AddDistances(const topology::Machine& machine, Managers& managers) {
  for (const topology::NumaNode& node : machine.numa_nodes) {
    std::vector<unsigned>& row = managers.topology.distances.emplace_back();
    for (const auto& [to, distance] : node.distances) row.push_back(distance);
    row.resize(machine.numa_nodes.size());
  }
}

void AddDeviceGroups(const kube::DeviceMap& devices, bool healthy, Managers& managers) {
  for (const auto& [device, nodes] : devices) {
    const size_t resource = DeviceResourceOf(managers, device.resource);
    if (resource == managers.device_resources.size()) managers.device_resources.push_back({.name = device.resource});
    if (!nodes.empty()) managers.device_resources[resource].has_topology = true;
    if (healthy) {
      managers.device_resources[resource].any_healthy = true;
      ++managers.device_resources[resource].in_service;
    }
    const size_t group = DeviceGroupOf(managers, device, nodes);
    if (group == managers.device_groups.size())
      managers.device_groups.push_back({.resource = resource, .nodes = MaskOf(managers, nodes)});
    ++managers.device_groups[group].total;
  }
}

void CountHeldUnhealthy(const kube::KubeletState& state, Managers& managers) {
  if (state.unhealthy_devices.empty()) return;
  for (const kube::Holder& holder : state.holders) {
    const kube::Holding total = kube::TotalOf(holder);
    for (const auto& [device, nodes] : total.devices) {
      if (state.unhealthy_devices.contains(device))
        ++managers.device_resources[DeviceResourceOf(managers, device.resource)].in_service;
    }
  }
}

// Mirrors deviceNUMANodes in pkg/kubelet/cm/devicemanager/topology_hints.go.
void SetHintedNodes(const kube::KubeletFeatures& features, Managers& managers) {
  for (const DeviceGroup& group : managers.device_groups)
    managers.device_resources[group.resource].hinted_nodes |= group.nodes;
  for (DeviceResource& resource : managers.device_resources) {
    if (!features.device_hints_on_own_nodes || resource.hinted_nodes == 0)
      resource.hinted_nodes = managers.topology.all_nodes;
  }
}

kube::MemoryPool PoolOf(const kube::MemoryBooks& books, topology::NumaId id, const std::string& type) {
  const auto node = books.find(id);
  if (node == books.end() || !node->second.pools.contains(type)) return {};
  return node->second.pools.at(type);
}

void AddMemoryTypes(const kube::MemoryBooks& books, Managers& managers) {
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

// The kubelet's state may still name CPUs that have gone offline.
topology::CpuSet OnlineOf(const topology::CpuSet& cpus, const Managers& managers) {
  topology::CpuSet online;
  for (const topology::CpuSet& of_node : managers.numa_cpus) {
    if (of_node.Overlaps(cpus)) online |= of_node & cpus;
  }
  return online;
}

FreeResources::MemoryGroup MemoryGroupOf(const Managers& managers, const kube::MemoryBooks& books, size_t node) {
  const auto booked = books.find(managers.numa_ids[node]);
  if (booked == books.end()) return {.assignments = 0, .nodes = Bit(node)};
  return {.assignments = booked->second.assignments, .nodes = MaskOf(managers, booked->second.group)};
}

}  // namespace

CpuOptions CpuOptionsOf(const kube::KubeletConfig& config, const kube::KubeletFeatures& features) {
  const auto is_on = [&](std::string_view name) { return kube::IsOn(config.cpu_options, name); };
  return {.full_cores_only = is_on("full-pcpus-only"),
          .across_numa = is_on("distribute-cpus-across-numa"),
          .across_cores = is_on("distribute-cpus-across-cores"),
          .by_cache = is_on("prefer-align-cpus-by-uncorecache"),
          .by_socket = is_on("align-by-socket"),
          .capped_shares = features.capped_cpu_shares};
}

Managers ManagersOf(const snapshot::Snapshot& snapshot, std::shared_ptr<const CpuLayout> layout) {
  const topology::Machine& machine = *snapshot.machine;
  const kube::KubeletState& state = *snapshot.kubelet;
  const kube::KubeletConfig& config = *snapshot.kubelet_config;
  if (machine.numa_nodes.size() > kMaxNumaNodes)
    FailUnavailable("the kubelet's managers, and so the estimator, handle at most 64 NUMA nodes");
  const kube::KubeletFeatures features = FeaturesOf(snapshot);
  const Policy policy = PolicyOf(config.topology_policy);
  Managers managers{.pod_scope = config.topology_scope == "pod" && policy != Policy::kNone,
                    .static_cpus = state.static_cpus,
                    .layout = layout ? std::move(layout) : std::make_shared<const CpuLayout>(machine),
                    .cpu_options = CpuOptionsOf(config, features),
                    .static_memory = state.static_memory};
  managers.topology.policy = policy;
  AddNumaNodes(machine, managers);
  if (kube::IsOn(config.topology_options, "prefer-closest-numa-nodes")) AddDistances(machine, managers);
  for (const topology::CpuSet& core : machine.cores) {
    if (!state.allocatable_cpus.Includes(core)) managers.reserved_cores |= core;
  }
  AddMemoryTypes(state.memory, managers);
  AddDeviceGroups(state.healthy_devices, /*healthy=*/true, managers);
  AddDeviceGroups(state.unhealthy_devices, /*healthy=*/false, managers);
  CountHeldUnhealthy(state, managers);
  SetHintedNodes(features, managers);
  return managers;
}

FreeResources FreeResourcesOf(const Managers& managers, const kube::KubeletState& state) {
  FreeResources free;
  free.cpus = OnlineOf(state.allocatable_cpus - state.ownerless_cpus, managers);
  for (const kube::Holder& holder : state.holders) free.cpus -= kube::CpusOf(holder);
  for (const std::string& type : managers.memory_types) {
    for (const topology::NumaId id : managers.numa_ids) {
      const kube::MemoryPool pool = PoolOf(state.memory, id, type);
      free.memory.push_back(std::max<int64_t>(pool.allocatable - pool.used, 0));
    }
  }
  for (size_t node = 0; node < managers.nodes(); ++node)
    free.groups.push_back(MemoryGroupOf(managers, state.memory, node));
  free.devices.resize(managers.device_groups.size());
  for (const auto& [device, nodes] : kube::FreeDevices(state)) ++free.devices[DeviceGroupOf(managers, device, nodes)];
  return free;
}

PodAllocation AllocationOf(const Managers& managers, const kube::KubeletState& state, const kube::Holding& holding) {
  PodAllocation held;
  held.cpus = OnlineOf(holding.cpus, managers);
  for (const kube::MemoryBlock& block : holding.memory) {
    const size_t type =
        PositionOf(managers.memory_types, [&](const std::string& name) { return name == block.resource; });
    if (type < managers.memory_types.size())
      held.memory.push_back({.type = type, .bytes = block.size, .nodes = MaskOf(managers, block.nodes)});
  }
  for (const auto& [device, nodes] : holding.devices) {
    const auto healthy = state.healthy_devices.find(device);
    if (healthy == state.healthy_devices.end()) continue;
    held.devices.resize(managers.device_groups.size());
    ++held.devices[DeviceGroupOf(managers, device, healthy->second)];
  }
  return held;
}

size_t DeviceResourceOf(const Managers& managers, std::string_view name) {
  return PositionOf(managers.device_resources, [&](const DeviceResource& resource) { return resource.name == name; });
}

Mask MaskOf(const Managers& managers, const topology::NumaSet& nodes) {
  Mask mask = 0;
  for (size_t node = 0; node < managers.nodes(); ++node) {
    if (nodes.Contains(managers.numa_ids[node])) mask |= Bit(node);
  }
  return mask;
}

std::vector<topology::NumaId> IdsOf(const Managers& managers, Mask mask) {
  std::vector<topology::NumaId> ids;
  for (const size_t node : NodesIn(mask & managers.topology.all_nodes)) ids.push_back(managers.numa_ids[node]);
  return ids;
}

}  // namespace estimator
