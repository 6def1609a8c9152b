#pragma once

#include <cstdint>
#include <optional>

#include "fleet/fit/cluster_fit.h"

namespace fleet {

// For the pod at the placement's impasse, which `fit` must have: the node from which the fewest pods must leave, and of
// those the one whose most important victim is the least important.
ClusterEviction AdviseOnCluster(const Fleet& fleet, const ClusterFit& fit, std::optional<int64_t> priority);

}  // namespace fleet
