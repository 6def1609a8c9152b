// Node affinity, and pod affinity as far as one node can decide it.
#pragma once

#include <cstdint>
#include <optional>

#include "estimator/judge/demand.h"

namespace estimator {

bool Matches(const kube::NodeTerm& term, const kube::Node& node);
// Both the node selector and the required node affinity.
bool SelectsNode(const kube::Constraints& constraints, const kube::Node& node);

enum class Answer : uint8_t { kYes, kNo, kUnknown };

Answer Selects(const kube::PodTerm& term, const kube::Pod& pod);

// Whether a pod that the term selects runs in this node's domain. Only the hostname's domain can be seen whole, and of
// a namespace's labels only its name is known.
Answer HasNeighbour(const NodeModel& model, const NodeState& state, const kube::PodTerm& term);

Answer MeetsAffinity(const NodeModel& model, const NodeState& state, const Demand& demand);
Answer MeetsOwnAntiAffinity(const NodeModel& model, const NodeState& state, const Demand& demand);
Answer MeetsOthersAntiAffinity(const NodeModel& model, const NodeState& state, const Demand& demand);

}  // namespace estimator
