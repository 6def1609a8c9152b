#include "estimator/packing/numa_amounts.h"

#include <algorithm>

namespace estimator {
namespace {

bool FitOneNumaNode(const Managers& managers, size_t cpus) {
  return std::ranges::any_of(managers.numa_cpus, [cpus](const topology::CpuSet& all) { return all.size() >= cpus; });
}

void AddAlignedDevices(const Managers& managers, const ContainerRequest& container, NumaAmounts& part) {
  for (const ResourceAmount& wanted : container.devices) {
    if (managers.device_resources[wanted.index].has_topology)
      part[DeviceColumn(managers, wanted.index)] += wanted.amount;
  }
}

}  // namespace

std::vector<NumaAmounts> FreeByNuma(const Managers& managers, const FreeResources& free) {
  std::vector rows(managers.nodes(), NumaAmounts(ColumnCount(managers)));
  for (size_t node = 0; node < rows.size(); ++node) {
    NumaAmounts& row = rows[node];
    row[kCpuColumn] = static_cast<int64_t>(free.cpus.CountCommon(managers.numa_cpus[node]));
    for (size_t type = 0; type < managers.memory_types.size(); ++type)
      row[MemoryColumn(type)] = free.memory[managers.MemoryIndex(type, node)];
    for (size_t i = 0; i < free.devices.size(); ++i) {
      const DeviceGroup& group = managers.device_groups[i];
      if (HasNode(group.nodes, node)) row[DeviceColumn(managers, group.resource)] += free.devices[i];
    }
  }
  return rows;
}

namespace {

std::vector<NumaAmounts> AlignedPartsOfPool(const Managers& managers, size_t cpus) {
  std::vector<NumaAmounts> parts;
  if (cpus > 0 && (managers.topology.policy == Policy::kSingleNumaNode || FitOneNumaNode(managers, cpus)))
    parts.emplace_back(ColumnCount(managers))[kCpuColumn] = static_cast<int64_t>(cpus);
  return parts;
}

}  // namespace

std::vector<NumaAmounts> AlignedParts(const Managers& managers, const PodRequest& pod) {
  std::vector<NumaAmounts> parts;
  const Policy policy = managers.topology.policy;
  if (policy < Policy::kRestricted || pod.empty()) return parts;
  if (managers.cpu_options.by_socket) return parts;  // A whole socket then counts as aligned.
  if (pod.pool) return AlignedPartsOfPool(managers, pod.pool->cpus);
  const bool together = managers.pod_scope && pod.containers.size() > 1;
  const size_t cpus_of_pod = together ? pod.Combined().cpus : 0;
  for (const ContainerRequest& container : pod.containers) {
    if (container.is_init) continue;
    if (parts.empty() || !together) parts.emplace_back(ColumnCount(managers));
    NumaAmounts& part = parts.back();
    if (policy == Policy::kRestricted) {
      // It allows as many NUMA nodes as an empty machine would need.
      if (FitOneNumaNode(managers, together ? cpus_of_pod : container.cpus))
        part[kCpuColumn] += static_cast<int64_t>(container.cpus);
      continue;
    }
    part[kCpuColumn] += static_cast<int64_t>(container.cpus);
    AddAlignedDevices(managers, container, part);
    // Where the memory manager has no mask for a whole pod, it may still find one for each container.
    if (together) continue;
    for (const ResourceAmount& wanted : container.memory) part[MemoryColumn(wanted.index)] += wanted.amount;
  }
  return parts;
}

}  // namespace estimator
