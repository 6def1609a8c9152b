// How many nodes must a cluster get?
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "estimator/planning/plan.h"
#include "fleet/fleet.h"

namespace fleet {

struct ClusterPlanOptions {
  Selection selection;
  std::vector<estimator::NodeTemplate> templates;  // If there is none, new nodes are like the selected ones.
  std::vector<std::string> drain;
  int64_t spare = 0;
};

// The input may have no workloads. Fails as bad input if no node is selected, or one that is to be drained is not
// there.
estimator::Plan PlanOnCluster(const Fleet& fleet, estimator::Input input, ClusterPlanOptions options,
                              const Progress& progress = {});

}  // namespace fleet
