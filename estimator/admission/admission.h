// The stage of the kubelet's admission in which the topology manager aligns a pod and the managers allocate to it.
// This folder models Kubernetes 1.32 to 1.37, quirks included.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "estimator/admission/effort.h"
#include "estimator/admission/managers.h"
#include "estimator/admission/rejection.h"
#include "estimator/admission/request.h"

namespace estimator {

struct Admission {
  std::optional<Rejection> rejection;
  // For each container that was served. On a rejection, those before the one that failed.
  std::vector<ContainerAllocation> containers;
  PodAllocation held;
  bool relied_on_guess = false;  // At which devices the kubelet picked for an earlier container or pod.
};

// What the kubelet's managers would give a new pod, or why they would reject it. Pure; callable from any thread.
//
// If the pod is admitted, `free` is left as it will be once the pod has started. After a rejection it is half changed,
// so pass a copy. If `effort` is exhausted afterwards, the result and `free` mean nothing: the kubelet may admit a pod
// that this rejects, reject one that this admits, or put it elsewhere.
Admission Admit(const Managers& managers, const PodRequest& pod, FreeResources& free, Effort& effort);

struct Availability {
  std::vector<int64_t> cpus;                  // By NUMA node.
  std::vector<std::vector<int64_t>> memory;   // By type, then NUMA node.
  std::vector<std::vector<int64_t>> devices;  // By resource, then NUMA node.
};

// What each NUMA node has for the pod's container at that position, once those before it have been served. It includes
// what the container could reuse.
Availability AvailableTo(const Managers& managers, const PodRequest& pod, size_t container, FreeResources free,
                         Effort& effort);

}  // namespace estimator
