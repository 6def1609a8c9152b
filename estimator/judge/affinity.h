// Node affinity, and pod affinity as far as what is in view can decide it.
#pragma once

#include <cstdint>

#include "estimator/judge/demand.h"

namespace estimator {

// An empty term matches no node.
bool Matches(const kube::NodeTerm& term, const kube::Node& node);
// Both the node selector and the required node affinity.
// Mirrors RequiredNodeAffinity.Match in k8s.io/component-helpers/scheduling/corev1/nodeaffinity.
bool SelectsNode(const kube::Constraints& constraints, const kube::Node& node);

// Without `namespaces`, only the name is known of a namespace's labels. Mirrors the scheduler framework's
// AffinityTerm.Matches.
Answer Selects(const kube::PodTerm& term, const kube::Pod& pod, const NamespaceLabels* namespaces = nullptr);
// The scheduler looks for one pod that all the required affinity terms select.
Answer AllSelect(const std::vector<kube::PodTerm>& terms, const kube::Pod& pod, const NamespaceLabels* namespaces);

// Whether a pod that the term selects runs in this node's domain. One node alone sees only the hostname's whole.
Answer HasNeighbour(const NodeModel& model, const NodeState& state, const kube::PodTerm& term);
// The same for the demand's preferred affinity term at that position, or its preferred anti-affinity term.
Answer HasPreferredNeighbour(const NodeModel& model, const NodeState& state, const Demand& demand, bool repels,
                             size_t term);

// In order, these mirror satisfyPodAffinity, satisfyPodAntiAffinity and satisfyExistingPodsAntiAffinity in
// pkg/scheduler/framework/plugins/interpodaffinity/filtering.go.
Answer MeetsAffinity(const NodeModel& model, const NodeState& state, const Demand& demand);
Answer MeetsOwnAntiAffinity(const NodeModel& model, const NodeState& state, const Demand& demand);
Answer MeetsOthersAntiAffinity(const NodeModel& model, const NodeState& state, const Demand& demand);

}  // namespace estimator
