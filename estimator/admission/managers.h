// The kubelet's resource managers in the form in which they are simulated: names have become positions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "estimator/admission/cpu_layout.h"
#include "estimator/admission/hints.h"

namespace estimator {

// The devices of one resource that sit on the same NUMA nodes, and so are all alike to the topology manager.
struct DeviceGroup {
  size_t resource = 0;
  Mask nodes = 0;
  int64_t total = 0;  // Unhealthy ones too.
};

struct DeviceResource {
  std::string name;
  bool has_topology = false;
  bool any_healthy = false;
};

// What does not change while the kubelet runs.
struct Managers {
  std::vector<topology::NumaId> numa_ids;  // By position.
  TopologyManager topology;
  bool pod_scope = false;

  bool static_cpus = false;
  CpuLayout layout;
  std::vector<topology::CpuSet> numa_cpus;
  topology::CpuSet reserved_cores;  // Each thread of a core that has a reserved one.
  bool full_cores_only = false;
  bool distribute_across_numa = false;
  bool align_by_cache = false;

  bool static_memory = false;
  std::vector<std::string> memory_types;
  std::vector<std::vector<int64_t>> allocatable_memory;  // By type, then NUMA node.

  std::vector<DeviceResource> device_resources;
  std::vector<DeviceGroup> device_groups;

  size_t nodes() const { return numa_ids.size(); }
};

// What is left to give.
struct FreeResources {
  struct MemoryGroup {
    int64_t assignments = 0;
    Mask nodes = 0;
  };

  topology::CpuSet cpus;
  std::vector<int64_t> memory;      // At type * nodes + node.
  std::vector<MemoryGroup> groups;  // By NUMA node.
  std::vector<int64_t> devices;     // By lot; healthy ones only.
  // The resources of which the kubelet was free to pick devices on other NUMA nodes than we did.
  std::vector<size_t> guessed_devices;
};

struct PinnedMemory {
  size_t type = 0;
  int64_t bytes = 0;
  Mask nodes = 0;
};

// What one pod has taken from the stock.
struct PodAllocation {
  topology::CpuSet cpus;
  std::vector<PinnedMemory> memory;
  std::vector<int64_t> devices;  // By lot; may be empty.
};

// An amount of the memory type or device resource at that position.
struct ResourceAmount {
  size_t index = 0;
  int64_t amount = 0;

  bool operator==(const ResourceAmount&) const = default;
};

// What a container, or in pod scope a pod, asks of the managers.
struct ContainerRequest {
  size_t cpus = 0;                      // Exclusive ones.
  std::vector<ResourceAmount> memory;   // To be pinned. Zero counts as asking.
  std::vector<ResourceAmount> devices;  // Likewise.
  std::string unpinnable;               // Why the memory manager will fail on it, if it will.
  bool is_init = false;                 // An init container, whose share the later ones may reuse.
  bool is_app = false;                  // Neither that nor a sidecar.

  bool empty() const { return cpus == 0 && memory.empty() && devices.empty() && unpinnable.empty(); }
  bool operator==(const ContainerRequest&) const = default;
};

struct Rejection {
  std::string reason;  // The pod's status.reason.
  std::string message;
};

Rejection AllocationFailure(const std::string& cause);

// Gives it all back, as the kubelet does when the pod has gone.
void Release(const Managers& managers, const PodAllocation& held, FreeResources& stock);
void Release(const Managers& managers, const PinnedMemory& block, FreeResources& stock);

}  // namespace estimator
