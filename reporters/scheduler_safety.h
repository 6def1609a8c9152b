// What a report must be like, so that it neither misleads nor crashes the plugin in
// pkg/scheduler/plugins/noderesourcetopology of katalyst-core.
#pragma once

#include "cnr/report.h"

namespace reporters {

// Empties the allocatable lists of the node, its NUMA nodes and its caches. An empty list is neither zero nor free, and
// on a missing one the plugin crashes.
void ForgetAllocatable(cnr::Report& report);

// The plugin indexes an array by NUMA id, and skips a node whose policy is None. So where the ids have gaps, this makes
// the policy None, and gives the true one in a property and a condition.
void HidePolicyIfNumaIdsHaveGaps(cnr::Report& report);

}  // namespace reporters
