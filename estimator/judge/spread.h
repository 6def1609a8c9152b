// Topology spread constraints. The upstream files named here are in pkg/scheduler/framework/plugins/podtopologyspread.
#pragma once

#include <cstddef>
#include <cstdint>

#include "estimator/judge/demand.h"

namespace estimator {

// Whether a rule of `owner` counts the other pod, if it counts that pod's node. Mirrors countPodsMatchSelector in
// common.go.
bool Counts(const kube::SpreadRule& rule, const kube::Pod& owner, const kube::Pod& other);

// How many of the node's pods those are, replicas included.
int64_t CountFor(const kube::SpreadRule& rule, const kube::Pod& owner, const NodeState& state);

// Whether the rule counts that node's pods, and its domain. Mirrors the tests on a node in calPreFilterState in
// filtering.go.
bool CountsNode(const kube::SpreadRule& rule, const kube::Constraints& constraints, const NodeModel& model);

// The skew that the demand's rule at that position would have with the pod on this node. The demand must have
// `elsewhere`. Mirrors Filter in filtering.go.
int64_t SkewWithPod(const NodeState& state, const Demand& demand, size_t rule);

}  // namespace estimator
