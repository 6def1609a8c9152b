#pragma once

#include <optional>
#include <span>
#include <vector>

#include "estimator/admission/managers.h"
#include "estimator/admission/rejection.h"
#include "estimator/admission/request.h"

namespace estimator {

// The static CPU manager, during the admission of one pod. Mirrors pkg/kubelet/cm/cpumanager/policy_static.go.
class CpuManager {
 public:
  // It moves CPUs from `free` to `held`. All three must outlive it.
  CpuManager(const Managers& managers, FreeResources& free, PodAllocation& held)
      : managers_(managers), free_(free), held_(held) {}

  // Appends one entry, or none for a request without exclusive CPUs. Mirrors generateCPUTopologyHints.
  void AddHints(const ContainerRequest& request, Effort& effort, std::vector<Hints>& hints) const;
  // Sets `given` to the container's CPUs: from the mask's nodes as far as they go, and then from any. Mirrors Allocate.
  std::optional<Rejection> Allocate(const ContainerRequest& container, Mask mask, Effort& effort,
                                    topology::CpuSet& given);
  // Gives the pod its pool, and each of `given`, one for each container, its part of that. Mirrors AllocatePod.
  std::optional<Rejection> AllocatePool(const PodRequest& pod, Mask mask, Effort& effort,
                                        std::span<ContainerAllocation> given);

  // What the next container could have on that NUMA node.
  int64_t Available(size_t node) const;

 private:
  std::optional<Rejection> CheckFullCores(size_t count) const;
  std::optional<Rejection> Choose(size_t count, Mask mask, Effort& effort, topology::CpuSet& chosen) const;
  topology::CpuSet CpusAlignedTo(Mask mask) const;
  topology::CpuSet Take(const topology::CpuSet& candidates, size_t count, Effort& effort) const;

  const Managers& managers_;
  FreeResources& free_;
  PodAllocation& held_;
  topology::CpuSet reusable_;  // Those of init containers that no lasting container has taken over.
};

}  // namespace estimator
