#pragma once

#include <optional>

#include "estimator/judge/verdict.h"

namespace estimator {

// The pod with its requests changed as little as was found to make it fit, and its QoS class and pinning kept. One
// resource is cut if that is enough. The result has been simulated. Nothing if smaller requests would not help.
//
// If `effort` is exhausted afterwards, a result still fits, but a nearer one may exist, and nothing proves nothing.
std::optional<kube::Pod> NearestFit(const NodeModel& model, const NodeState& state, const Demand& demand,
                                    Effort& effort);

}  // namespace estimator
