// What a pod prefers, and would go without on this node.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "estimator/judge/demand.h"

namespace estimator {

// One preferred term of a pod's affinity.
struct Preference {
  enum class Kind : uint8_t { kNodeAffinity, kPodAffinity, kPodAntiAffinity };

  Kind kind = Kind::kNodeAffinity;
  size_t index = 0;  // In the pod's list of that kind.
  int64_t weight = 0;
  std::string term;  // For people.

  bool repels() const { return kind == Kind::kPodAntiAffinity; }
  bool operator==(const Preference&) const = default;
};

// The field of the manifest, such as "podAffinity".
std::string_view NameOf(Preference::Kind kind);

// All of them, heaviest first.
std::vector<Preference> PreferencesOf(const kube::Constraints& constraints);
// Null for a preference among nodes.
const kube::PodTerm* PodTermOf(const kube::Constraints& constraints, const Preference& preference);

struct Relaxation {
  std::vector<Preference> unmet;        // Heaviest first. One of which that is unknown is left out.
  std::optional<size_t> required_term;  // The first of the required node affinity's alternatives that matches.
  std::vector<kube::Taint> tolerated;   // The PreferNoSchedule taints for which it has no toleration.
};

Relaxation Relax(const NodeModel& model, const NodeState& state, const Demand& demand);

}  // namespace estimator
