#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "estimator/admission/cpu_layout.h"
#include "topology/machine.h"

namespace fleet {

// Lets equal machines share one Machine, and those with equal CPUs one CpuLayout, which is the largest fixed part of a
// model. Machines of one make often differ by a little memory. Any thread may use it.
class LayoutPool {
 public:
  struct Shared {
    std::shared_ptr<const topology::Machine> machine;
    std::shared_ptr<const estimator::CpuLayout> layout;
  };

  Shared Share(std::shared_ptr<const topology::Machine> machine);

 private:
  std::mutex mutex_;
  std::deque<Shared> recent_;  // The newest first.
};

}  // namespace fleet
