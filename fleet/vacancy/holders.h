#pragma once

#include <string>
#include <vector>

#include "fleet/vacancy/vacancy.h"

namespace fleet {

// What one pod has pinned.
struct PodHolding {
  std::string pod;
  topology::CpuSet cpus;
  topology::NumaSet memory_nodes;
  Amounts amounts;  // Of memory, hugepages and devices.
};

// Of each pod that holds something, in order of its lowest CPU, and those without CPUs last.
std::vector<PodHolding> HoldingsOn(const estimator::NodeModel& model);

}  // namespace fleet
