#include "estimator/judge/spread.h"

#include <algorithm>

#include "estimator/judge/affinity.h"

namespace estimator {

bool Counts(const kube::SpreadRule& rule, const kube::Pod& owner, const kube::Pod& other) {
  // An empty selector matches every pod, and yet counts none.
  return rule.pods && !rule.pods->empty() && !other.terminating && other.name_space == owner.name_space &&
         kube::Matches(*rule.pods, other.labels);
}

int64_t CountFor(const kube::SpreadRule& rule, const kube::Pod& owner, const NodeState& state) {
  int64_t count = std::ranges::count_if(state.pods, [&](const kube::Pod* pod) { return Counts(rule, owner, *pod); });
  for (const auto& [pod, further] : state.further_replicas) {
    if (Counts(rule, owner, *pod)) count += further;
  }
  return count;
}

bool CountsNode(const kube::SpreadRule& rule, const kube::Constraints& constraints, const NodeModel& model) {
  const kube::Node& node = model.node();
  const auto has_label = [&](const kube::SpreadRule& any) { return node.labels.contains(any.topology_key); };
  if (!std::ranges::all_of(constraints.spread, has_label)) return false;
  if (rule.honours_node_affinity && !SelectsNode(constraints, node)) return false;
  const auto keeps_off = [&](const kube::Taint& taint) {
    return taint.effect != kube::kPreferNoSchedule &&
           !kube::Tolerates(constraints.tolerations, taint, model.features.compares_taint_values);
  };
  return !rule.honours_taints || std::ranges::none_of(node.taints, keeps_off);
}

int64_t SkewWithPod(const NodeState& state, const Demand& demand, size_t rule) {
  const kube::SpreadRule& given = demand.constraints->spread[rule];
  const Elsewhere::Spread& others = demand.elsewhere->spread[rule];
  const int64_t in_domain = others.in_domain + (others.node_counts ? CountFor(given, *demand.pod, state) : 0);
  int64_t least = others.least_other.value_or(in_domain);
  if (others.domain_counts) least = std::min(least, in_domain);
  if (others.too_few_domains) least = 0;
  const bool matches_itself = given.pods && kube::Matches(*given.pods, demand.pod->labels);
  return in_domain + (matches_itself ? 1 : 0) - least;
}

}  // namespace estimator
