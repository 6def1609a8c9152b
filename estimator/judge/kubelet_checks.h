// The stages of the kubelet's admission that stand before and after allocation. A new one needs its line in leeway.cc.
#pragma once

#include <optional>

#include "estimator/judge/verdict.h"

namespace estimator {

// Node pressure and sysctls. Nothing if the pod passes.
std::optional<Rejection> RejectionBeforeAllocation(const NodeModel& model, const Demand& demand);

struct PredicateResult {
  std::optional<Rejection> rejection;
  bool preempts = false;  // The pod is critical, and passes only because the kubelet would evict others.
};

// Operating system, resources, node affinity, node name, ports, NoExecute taints and declared features. `verdict` has
// the managers' admission. Mirrors predicateAdmitHandler.Admit in pkg/kubelet/lifecycle/predicate.go.
PredicateResult CheckAfterAllocation(const NodeModel& model, const NodeState& state, const Demand& demand,
                                     const Verdict& verdict);

}  // namespace estimator
