// The JSON of a fit on a cluster, whose members docs/cluster.md lists.
#pragma once

#include <functional>
#include <string>

#include "base/format/json.h"
#include "fleet/fit/cluster_fit.h"

namespace fleet {

// All but `answers`.
Json SummaryJson(const ClusterFit& fit);

// The whole, with the nodes that take a pod first. It is handed over piece by piece, since as one tree the answers of
// 5,000 nodes would take a gigabyte. `fit` must have kept its answers.
void WriteJson(const ClusterFit& fit, WallTime now, const std::function<void(const std::string&)>& write);

}  // namespace fleet
