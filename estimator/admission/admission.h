// The stage of the kubelet's admission in which the topology manager aligns a pod and the managers allocate to it.
#pragma once

#include <optional>
#include <vector>

#include "estimator/admission/managers.h"

namespace estimator {

struct PodRequest {
  std::vector<ContainerRequest> containers;  // In the order in which they start.

  // What pod scope aligns at once.
  ContainerRequest Combined() const;
  bool empty() const;
  bool operator==(const PodRequest&) const = default;
};

struct ContainerAllocation {
  topology::CpuSet cpus;
  Mask memory = 0;
  Mask aligned_to = 0;
};

struct Admission {
  std::optional<Rejection> rejection;
  std::vector<ContainerAllocation>
      containers;  // For each container that was served; so on a rejection, those before the culprit.
  PodAllocation held;
  bool relied_on_guess = false;  // At the kubelet's choice of devices.
};

// On success, `stock` is as it will be once the pod has started. After a rejection it is of no use.
Admission Admit(const Managers& managers, const PodRequest& ask, FreeResources& stock, Effort& effort);

struct Availability {
  std::vector<int64_t> cpus;                  // By NUMA node.
  std::vector<std::vector<int64_t>> memory;   // By type, then NUMA node.
  std::vector<std::vector<int64_t>> devices;  // By resource, then NUMA node.
};

// What each NUMA node has for the pod's container at that position, once those before it have been served.
Availability AvailableTo(const Managers& managers, const PodRequest& ask, size_t container, FreeResources stock,
                         Effort& effort);

}  // namespace estimator
