#pragma once

#include <optional>

#include "estimator/admission/managers.h"

namespace estimator {

// The static CPU manager, during the admission of one pod.
class CpuManager {
 public:
  CpuManager(const Managers& managers, FreeResources& stock, PodAllocation& held)
      : managers_(managers), stock_(stock), held_(held) {}

  void AddHints(const ContainerRequest& ask, Effort& effort, std::vector<Hints>& hints) const;
  std::optional<Rejection> Allocate(const ContainerRequest& ask, Mask mask, Effort& effort, topology::CpuSet& granted);

  // What the next container could have on that NUMA node.
  int64_t Available(size_t node) const;

 private:
  topology::CpuSet Pick(const topology::CpuSet& candidates, size_t count, Effort& effort) const;

  const Managers& managers_;
  FreeResources& stock_;
  PodAllocation& held_;
  topology::CpuSet reusable_;
};

}  // namespace estimator
