// What the kubelet's resource managers have to give, and who holds it.
#pragma once

#include <compare>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "kube/objects/resource_slice.h"
#include "topology/machine.h"

namespace kube {

struct DeviceId {
  std::string resource;
  std::string id;

  auto operator<=>(const DeviceId&) const = default;
};

// The device's own id, or that of the GPU of which it is a share: NVIDIA's plugin names those "UUID::N".
inline std::string_view WholeDeviceOf(const DeviceId& device) {
  return std::string_view(device.id).substr(0, device.id.find("::"));
}

// Each device with its NUMA nodes; a device without topology has none.
using DeviceMap = std::map<DeviceId, topology::NumaSet>;

// Memory or hugepages, pinned to one NUMA node or a group of them.
struct MemoryBlock {
  std::string resource;
  topology::Bytes size = 0;
  topology::NumaSet nodes;

  bool operator==(const MemoryBlock&) const = default;
};

// What the managers have given to one container, to a pool, or to a whole pod.
struct Holding {
  topology::CpuSet cpus;  // Exclusive ones.
  std::vector<MemoryBlock> memory;
  DeviceMap devices;

  bool empty() const { return cpus.empty() && memory.empty() && devices.empty(); }
  Holding& operator+=(const Holding& other);
  bool operator==(const Holding&) const = default;
};

using HoldingByContainer = std::map<std::string, Holding>;

struct PodName {
  std::string name_space;
  std::string name;

  auto operator<=>(const PodName&) const = default;
};

// An active pod and all that it holds, through finished init containers too.
struct Holder {
  PodName pod;      // Empty while no source names the pod.
  std::string uid;  // The API server's where it knows the pod, else the kubelet's; empty if neither is known.
  // Only those that hold something. Where just the total is known, it stands under the name "".
  HoldingByContainer containers;
  // What a kubelet with pod-level managers has given to the pod as a whole. Its containers' CPUs and memory lie inside.
  Holding pool;

  bool operator==(const Holder&) const = default;
};

// All that the pod keeps from other pods. A pool counts once, however its containers share it.
Holding TotalOf(const Holder& holder);
// The same for a pod without a pool. A CPU or device that one container reuses from another counts once.
Holding TotalOf(const HoldingByContainer& containers);
// Just the CPUs of the total, without a copy of its memory and devices.
topology::CpuSet CpusOf(const Holder& holder);

struct MemoryPool {
  topology::Bytes allocatable = 0;
  topology::Bytes used = 0;

  bool operator==(const MemoryPool&) const = default;
};

// The static memory manager's books for one NUMA node.
struct MemoryNode {
  std::map<std::string, MemoryPool, std::less<>> pools;  // By resource.
  int64_t assignments = 0;
  topology::NumaSet group;  // The nodes that its blocks span; itself alone when it has none.

  bool operator==(const MemoryNode&) const = default;
};

using MemoryBooks = std::map<topology::NumaId, MemoryNode>;

// The part of a block that lies on one NUMA node.
struct MemoryPart {
  topology::NumaId node{};
  topology::Bytes size = 0;

  bool operator==(const MemoryPart&) const = default;
};

// One part for each of the block's nodes, lowest first; they add up to its size. The kubelet records no such split,
// only each node's total, and both charges and frees from the lowest node upward. So each node gets as much as `books`
// show in use there, and the last gets the rest.
std::vector<MemoryPart> SplitOverNodes(const MemoryBlock& block, const MemoryBooks& books);

// Gives a block back. Mirrors RemoveContainer in pkg/kubelet/cm/memorymanager/policy_static.go.
void Release(const MemoryBlock& block, MemoryBooks& books);

// The DRA devices that the kubelet has prepared for pods.
struct PreparedDevices {
  struct User {
    std::string name_space;
    std::string uid;

    auto operator<=>(const User&) const = default;
  };

  std::map<DraDeviceId, std::set<User>> users;
  std::set<std::string> pods;  // The UIDs of those with a prepared claim, even one without devices.
  Problem problem;             // If there is one, who has which is unknown.

  bool operator==(const PreparedDevices&) const = default;
};

// The managers as the next admission will find them: without the pods that are gone.
struct KubeletState {
  bool static_cpus = false;
  topology::CpuSet allocatable_cpus;  // All but the reserved. Empty unless static.
  topology::CpuSet ownerless_cpus;    // Allocatable, but neither in the shared pool nor held by any pod.
  bool static_memory = false;
  MemoryBooks memory;  // Empty unless static.
  DeviceMap healthy_devices;
  DeviceMap unhealthy_devices;
  std::vector<Holder> holders;  // Only pods that hold something, sorted by name.
  // Those in the CPU and memory state files that we do not know. What they may hold counts as held by no pod.
  std::vector<std::string> unknown_keys;
  PreparedDevices prepared;  // It is not saved, since it decides no admission.

  bool operator==(const KubeletState&) const = default;
};

// Names the unknown keys of the state files. Empty if there are none.
std::string DoubtAboutStateFiles(const KubeletState& state);

// Healthy, and held by no pod.
DeviceMap FreeDevices(const KubeletState& state);

}  // namespace kube
