#pragma once

#include <vector>

#include "estimator/judge/demand.h"
#include "estimator/manifests/not_evaluated.h"

namespace estimator {

// What cannot be checked for this pod on this node, beyond what its manifest alone shows. Judge lets the pod pass each.
std::vector<NotEvaluated> UncheckedOnNode(const NodeModel& model, const NodeState& state, const Demand& demand);

}  // namespace estimator
