#pragma once

#include <string>

#include "cli/text/page.h"
#include "fleet/fit/cluster_fit.h"

namespace cli {

// For each workload: the nodes that fit, the others by reason, the nearest misses, and where its replicas would go.
std::string ClusterFitText(const fleet::ClusterFit& fit, Screen screen = {});

// The parts of it, which `why` has too.
// "2 of 200 nodes fit"
std::string FittingNodesText(const fleet::ClusterFit& fit, size_t workload);
void AddNodesOfWorkload(const fleet::ClusterFit& fit, size_t workload, Page& page);
void AddEvictionAndNotes(const fleet::ClusterFit& fit, Page& page);

}  // namespace cli
