// The kubelet's resource managers in the form in which they are simulated. Names and NUMA ids have become positions in
// the lists of `Managers`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "estimator/admission/cpu_layout.h"
#include "estimator/admission/cpu_options.h"
#include "estimator/admission/topology_manager.h"

namespace estimator {

// The devices of one resource that sit on the same NUMA nodes, and so are all alike to the topology manager.
struct DeviceGroup {
  size_t resource = 0;
  Mask nodes = 0;     // 0 if their plugin names none.
  int64_t total = 0;  // Unhealthy ones too.
};

struct DeviceResource {
  std::string name;
  bool has_topology = false;  // Whether any of its devices names a NUMA node.
  bool any_healthy = false;
  Mask hinted_nodes = 0;   // Those that its hints may name.
  int64_t in_service = 0;  // The healthy devices, and the unhealthy ones that a pod still holds.
};

// What does not change while the kubelet runs.
struct Managers {
  std::vector<topology::NumaId> numa_ids;  // By position.
  TopologyManager topology;
  bool pod_scope = false;  // Never without a topology policy.

  bool static_cpus = false;
  std::shared_ptr<const CpuLayout> layout;  // Equal machines may share one.
  std::vector<topology::CpuSet> numa_cpus;  // By NUMA node.
  std::vector<Supply> installed_cpus;       // How many those are, for each NUMA node that has any.
  topology::CpuSet reserved_cores;          // Each thread of a core that has a reserved one.
  std::vector<Mask> sockets;                // The NUMA nodes of each.
  CpuOptions cpu_options;

  bool static_memory = false;
  std::vector<std::string> memory_types;                 // "memory", and each size of hugepages.
  std::vector<std::vector<int64_t>> allocatable_memory;  // By type, then NUMA node.

  std::vector<DeviceResource> device_resources;
  std::vector<DeviceGroup> device_groups;

  size_t nodes() const { return numa_ids.size(); }
  // Where FreeResources::memory has that type on that NUMA node.
  size_t MemoryIndex(size_t type, size_t node) const { return (type * nodes()) + node; }
};

// What the managers have left to give.
struct FreeResources {
  // The memory manager ties together the NUMA nodes of a block that spans several, for as long as any block is on them.
  struct MemoryGroup {
    int64_t assignments = 0;  // How many blocks are on this node.
    Mask nodes = 0;           // The nodes that they span; this node alone if there are none.
  };

  topology::CpuSet cpus;
  std::vector<int64_t> memory;      // Bytes, at Managers::MemoryIndex.
  std::vector<MemoryGroup> groups;  // By NUMA node.
  std::vector<int64_t> devices;     // By device group; healthy ones only.
  // The resources of which the kubelet was free to pick devices on other NUMA nodes than we did.
  std::vector<size_t> guessed_devices;
};

// A block of the memory manager's. As there, it does not say how much of it is on each of its nodes.
struct PinnedMemory {
  size_t type = 0;
  int64_t bytes = 0;
  Mask nodes = 0;
};

struct ContainerAllocation {
  topology::CpuSet cpus;     // Exclusive ones, unless it shares its pod's pool.
  bool shares_pool = false;  // Its CPUs are those of the pool that no container has to itself.
  Mask memory = 0;           // Where its memory is pinned.
  Mask aligned_to = 0;       // The topology manager's mask; 0 if there is none, or the container asks for nothing.
  Mask devices = 0;          // Where its devices are, as far as their plugins say.
  bool devices_at_random = false;  // The kubelet picks among those NUMA nodes, and may not use them all.
};

// What one pod has taken from the free resources, and keeps until it ends.
struct PodAllocation {
  topology::CpuSet cpus;
  std::vector<PinnedMemory> memory;
  std::vector<int64_t> devices;  // By device group; may be empty.

  bool empty() const { return cpus.empty() && memory.empty() && devices.empty(); }
};

// Gives it back, as the kubelet does when the pod has gone. That does not always undo its admission: a block that spans
// NUMA nodes is returned to the lowest first, wherever it was taken, and `guessed_devices` stays as it is.
void Release(const Managers& managers, const PodAllocation& allocation, FreeResources& free);
void Release(const Managers& managers, const PinnedMemory& block, FreeResources& free);

}  // namespace estimator
