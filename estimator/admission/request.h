// What a pod asks of the kubelet's CPU, memory and device managers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace estimator {

struct ResourceAmount {
  size_t index = 0;  // In Managers::memory_types or Managers::device_resources.
  int64_t amount = 0;

  bool operator==(const ResourceAmount&) const = default;
};

struct ContainerRequest {
  size_t cpus = 0;                      // Exclusive ones.
  std::vector<ResourceAmount> memory;   // To be pinned. Zero counts as asking.
  std::vector<ResourceAmount> devices;  // Likewise.
  std::string unpinnable;               // Why the memory manager will fail on it, if it will.
  // A sidecar is neither of these.
  bool is_init = false;  // It ends before the next starts, so later containers may reuse what it had.
  bool is_app = false;

  bool empty() const { return cpus == 0 && memory.empty() && devices.empty() && unpinnable.empty(); }
  bool operator==(const ContainerRequest&) const = default;
};

struct PodRequest {
  std::vector<ContainerRequest> containers;  // In the order in which they start.

  // What pod scope aligns at once: of each resource, the most that the containers hold at any one time.
  ContainerRequest Combined() const;
  bool empty() const;
  bool operator==(const PodRequest&) const = default;
};

}  // namespace estimator
