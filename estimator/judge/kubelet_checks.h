// The stages of the kubelet's admission that stand before and after allocation.
#pragma once

#include <optional>

#include "estimator/judge/demand.h"

namespace estimator {

// Node pressure and sysctls.
std::optional<Rejection> RejectionBeforeAllocation(const NodeModel& model, const Demand& demand);

// Operating system, resources, node affinity, node name, ports and NoExecute taints. Sets `preempts` where the kubelet
// would make room for a critical pod by evicting others.
std::optional<Rejection> RejectionAfterAllocation(const NodeModel& model, const NodeState& state, const Demand& demand,
                                                  bool& preempts);

}  // namespace estimator
