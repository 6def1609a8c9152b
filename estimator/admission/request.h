// What a pod asks of the kubelet's CPU, memory and device managers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace estimator {

struct ResourceAmount {
  size_t index = 0;  // In Managers::memory_types or Managers::device_resources.
  int64_t amount = 0;

  bool operator==(const ResourceAmount&) const = default;
};

inline constexpr const char* kFractionOfAByte = "failed to represent quantity as int64";

struct ContainerRequest {
  size_t cpus = 0;                      // Exclusive ones.
  std::vector<ResourceAmount> memory;   // To be pinned. Zero counts as asking.
  std::vector<ResourceAmount> devices;  // Likewise.
  std::string unpinnable;               // Why the memory manager will fail on it, if it will.
  // The memory manager looks for nodes for it although it has nothing to pin, and may fail. That befalls a container
  // without resources of its own in a Guaranteed pod with pod-level ones.
  bool pins_nothing = false;
  // A sidecar is neither of these.
  bool is_init = false;  // It ends before the next starts, so later containers may reuse what it had.
  bool is_app = false;

  bool empty() const { return cpus == 0 && memory.empty() && devices.empty() && unpinnable.empty() && !pins_nothing; }
  bool operator==(const ContainerRequest&) const = default;
};

struct PodRequest {
  std::vector<ContainerRequest> containers;  // In the order in which they start.
  bool at_pod_level = false;                 // It has pod-level resources, and the managers heed those.
  // In pod scope such a pod gets these CPUs and this memory as a whole, and its containers' come out of them.
  std::optional<ContainerRequest> pool;

  // What pod scope aligns at once: the pool, and of any other resource the most that the containers hold at one time.
  ContainerRequest Combined() const;
  bool empty() const;
  bool operator==(const PodRequest&) const = default;
};

}  // namespace estimator
