// Node affinity, and pod affinity as far as one node can decide it.
#pragma once

#include <cstdint>

#include "estimator/judge/demand.h"

namespace estimator {

// An empty term matches no node.
bool Matches(const kube::NodeTerm& term, const kube::Node& node);
// Both the node selector and the required node affinity.
// Mirrors RequiredNodeAffinity.Match in k8s.io/component-helpers/scheduling/corev1/nodeaffinity.
bool SelectsNode(const kube::Constraints& constraints, const kube::Node& node);

// To a question that may depend on other nodes' pods, or on the labels of namespaces.
enum class Answer : uint8_t { kYes, kNo, kUnknown };

// Of a namespace's labels, only its name is known. Mirrors the scheduler framework's AffinityTerm.Matches.
Answer Selects(const kube::PodTerm& term, const kube::Pod& pod);

// Whether a pod that the term selects runs in this node's domain. Only the hostname's domain can be seen whole.
Answer HasNeighbour(const NodeModel& model, const NodeState& state, const kube::PodTerm& term);

// In order, these mirror satisfyPodAffinity, satisfyPodAntiAffinity and satisfyExistingPodsAntiAffinity in
// pkg/scheduler/framework/plugins/interpodaffinity/filtering.go.
Answer MeetsAffinity(const NodeModel& model, const NodeState& state, const Demand& demand);
Answer MeetsOwnAntiAffinity(const NodeModel& model, const NodeState& state, const Demand& demand);
Answer MeetsOthersAntiAffinity(const NodeModel& model, const NodeState& state, const Demand& demand);

}  // namespace estimator
