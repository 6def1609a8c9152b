#pragma once

#include <optional>

#include "fleet/fit/cluster_fit.h"

namespace fleet {

// For the first workload that does not fit: the nearest size that was found at which all its replicas get a place
// that meets the requirements. Nothing if all fit, or if no size would help.
std::optional<ClusterSuggestion> SuggestOnCluster(const ClusterFit& fit, const estimator::NamespaceLabels* namespaces,
                                                  estimator::Requirements requirements);

}  // namespace fleet
