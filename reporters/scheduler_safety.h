// What a report must be like, so that it neither misleads nor crashes the plugin in
// pkg/scheduler/plugins/noderesourcetopology of katalyst-core.
#pragma once

#include <optional>
#include <string>

#include "cnr/report.h"
#include "snapshot/snapshot.h"

namespace reporters {

// Empties the allocatable lists of the node, its NUMA nodes and its caches. An empty list is neither zero nor free, and
// on a missing one the plugin crashes.
void ForgetAllocatable(cnr::Report& report);

// The plugin indexes an array by NUMA id, and skips a node whose policy is None. So where the ids have gaps, this makes
// the policy None, and gives the true one in a property and a condition.
void HidePolicyIfNumaIdsHaveGaps(cnr::Report& report);

// A policy that the plugin mishandles, and the nearest that it does not.
struct PolicyHazard {
  std::string safe_policy;
  std::string reason;  // For a condition.
  std::string harm;    // For people.
};
std::optional<PolicyHazard> HazardOfPolicy(const cnr::Report& report, const snapshot::Snapshot& snapshot);

// Publishes the safe policy, if there is a hazard, and gives the true one as above.
void AvoidHazardOfPolicy(const snapshot::Snapshot& snapshot, cnr::Report& report);

}  // namespace reporters
