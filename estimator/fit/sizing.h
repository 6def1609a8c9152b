// Which other size of a pod would fit. Every answer has been simulated.
#pragma once

#include <optional>

#include "estimator/fit/intent.h"
#include "estimator/fit/shrinking.h"
#include "estimator/judge/verdict.h"
#include "estimator/manifests/workload.h"

namespace estimator {

// The nearest size that was found to pass the trial. It is larger where `restricted` needs that, keeps the QoS class
// and the pinning, and never changes a device or breaks a LimitRange. Nothing if no other size would help. The model
// gives the sizes to try.
std::optional<kube::Pod> Suggest(const NodeModel& model, const Workload& workload, const SizeTrial& passes);

// How much the requests differ. Halving one counts as much as doubling it.
double SizeDistance(const kube::Pod& from, const kube::Pod& to);

// For these two: if `effort` is exhausted afterwards, a result still fits, but a nearer one may exist, and nothing
// proves nothing.

// The suggestion at which the workload's wanted pods fit on the node in that state, and meet the requirements.
std::optional<kube::Pod> SuggestOnNode(const NodeModel& model, const NodeState& state, const Demand& demand,
                                       const Workload& workload, Requirements requirements, Effort& effort);

// The largest smaller size at which one pod fits. It may have fewer devices, or none.
std::optional<kube::Pod> NearestFit(const NodeModel& model, const NodeState& state, const Demand& demand,
                                    Effort& effort);

// Whether those two are bound to agree for one replica, so that one search serves for both.
bool NearestFitIsTheSuggestion(const NodeModel& model, const Demand& demand);

}  // namespace estimator
