#pragma once

#include <optional>

#include "estimator/admission/managers.h"

namespace estimator {

// The static CPU manager, during the admission of one pod.
class CpuManager {
 public:
  CpuManager(const Managers& managers, Stock& stock, Held& held) : managers_(managers), stock_(stock), held_(held) {}

  void AddHints(const Ask& ask, Effort& effort, std::vector<Hints>& hints) const;
  std::optional<Rejection> Allocate(const Ask& ask, Mask mask, Effort& effort, topology::CpuSet& granted);

  // What the next container could have on that NUMA node.
  int64_t Available(size_t node) const;

 private:
  topology::CpuSet Pick(const topology::CpuSet& candidates, size_t count, Effort& effort) const;

  const Managers& managers_;
  Stock& stock_;
  Held& held_;
  topology::CpuSet reusable_;
};

}  // namespace estimator
