// What a pod prefers, and would go without on this node.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "estimator/judge/demand.h"

namespace estimator {

struct Preference {
  std::string kind;  // nodeAffinity, podAffinity or podAntiAffinity.
  size_t index = 0;  // In the pod's list of that kind.
  int64_t weight = 0;
  std::string term;

  bool repels() const { return kind == "podAntiAffinity"; }
  bool operator==(const Preference&) const = default;
};

// All of them, heaviest first.
std::vector<Preference> PreferencesOf(const kube::Constraints& constraints);
// Null for a preference among nodes.
const kube::PodTerm* PodTermOf(const kube::Constraints& constraints, const Preference& preference);

struct Relaxation {
  std::vector<Preference> unmet;        // Heaviest first.
  std::optional<size_t> required_term;  // The first of the required node affinity's alternatives that matches.
  std::vector<kube::Taint> tolerated;   // The PreferNoSchedule taints for which it has no toleration.
};

Relaxation Relax(const NodeModel& model, const NodeState& state, const Demand& demand);

// What cannot be checked for this pod on this node, beyond what its manifest alone shows.
std::vector<std::string> Undecided(const NodeModel& model, const NodeState& state, const Demand& demand);

}  // namespace estimator
