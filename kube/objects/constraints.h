// What a pod demands of the node and of its neighbours, apart from resources.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kube/objects/selector.h"
#include "kube/objects/taint.h"

namespace kube {

struct NodeTerm {
  Selector labels;
  Selector fields;
  int64_t weight = 0;  // Of a preferred term.

  auto operator<=>(const NodeTerm&) const = default;
};

struct PodTerm {
  std::optional<Selector> pods;  // Absent matches no pod.
  std::vector<std::string> namespaces;
  std::optional<Selector> namespace_selector;
  std::string topology_key;
  int64_t weight = 0;  // Of a preferred term.

  auto operator<=>(const PodTerm&) const = default;
};

// A topology spread constraint with whenUnsatisfiable: DoNotSchedule.
struct SpreadRule {
  std::string topology_key;
  std::optional<Selector> pods;  // Absent matches no pod.
  int64_t max_skew = 1;
  int64_t min_domains = 1;
  // Whether nodes that the pod cannot use for that reason are left out of the count.
  bool honours_node_affinity = true;
  bool honours_taints = false;

  auto operator<=>(const SpreadRule&) const = default;
};

// These matter only until the pod is admitted.
struct Constraints {
  std::string node_name;
  StringMap node_selector;
  std::optional<std::vector<NodeTerm>> required_node_terms;  // Any one of them.
  std::vector<NodeTerm> preferred_node_terms;
  std::vector<PodTerm> affinity;
  std::vector<PodTerm> preferred_affinity;
  std::vector<PodTerm> preferred_anti_affinity;
  std::vector<SpreadRule> spread;
  std::vector<Toleration> tolerations;
  std::vector<std::string> sysctls;
  std::string operating_system;
  std::vector<std::string> node_features;  // That the node must declare.

  auto operator<=>(const Constraints&) const = default;
};

// `metadata` supplies the labels for matchLabelKeys, and `name_space` is the default of each term.
Constraints ReadConstraints(JsonView metadata, JsonView spec, const std::string& name_space);
std::vector<SpreadRule> ReadSpread(JsonView list, JsonView metadata);
std::vector<PodTerm> ReadAntiAffinity(JsonView metadata, JsonView spec, const std::string& name_space);

// Of a pod that the API server has stored. A newer one accepts terms that we cannot read.
struct StoredTerms {
  std::vector<PodTerm> anti_affinity;
  Constraints constraints;
  bool complete = true;  // Every part was understood.
};

// Never fails. A part that is not understood is taken to be met, since the pod was bound: such an affinity is left out,
// and such a toleration tolerates any value of its key. The other parts stand.
StoredTerms ReadStoredTerms(JsonView spec, const std::string& name_space, bool with_constraints);

}  // namespace kube
