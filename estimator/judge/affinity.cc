#include "estimator/judge/affinity.h"

#include <algorithm>

namespace estimator {
namespace {

Answer Not(Answer answer) {
  if (answer == Answer::kUnknown) return answer;
  return answer == Answer::kYes ? Answer::kNo : Answer::kYes;
}

template <typename Items, typename Ask>
Answer Any(const Items& items, const Ask& ask) {
  Answer any = Answer::kNo;
  for (const auto& item : items) {
    const Answer answer = ask(item);
    if (answer == Answer::kYes) return answer;
    if (answer == Answer::kUnknown) any = answer;
  }
  return any;
}

bool HasDomain(const NodeModel& model, const kube::PodTerm& term) {
  return !model.cluster_known() || model.node().labels.contains(term.topology_key);
}

bool IsLocal(const NodeModel& model, const kube::PodTerm& term) {
  return model.cluster_known() && term.topology_key == kube::kHostnameLabel;
}

}  // namespace

bool Matches(const kube::NodeTerm& term, const kube::Node& node) {
  if (term.labels.empty() && term.fields.empty()) return false;
  return kube::Matches(term.labels, node.labels) &&
         (term.fields.empty() || kube::Matches(term.fields, {{"metadata.name", node.name}}));
}

bool SelectsNode(const kube::Constraints& constraints, const kube::Node& node) {
  const auto& terms = constraints.required_node_terms;
  return std::ranges::includes(node.labels, constraints.node_selector) &&
         (!terms || std::ranges::any_of(*terms, [&](const kube::NodeTerm& term) { return Matches(term, node); }));
}

Answer Selects(const kube::PodTerm& term, const kube::Pod& pod) {
  if (!term.pods || !kube::Matches(*term.pods, pod.labels)) return Answer::kNo;
  if (std::ranges::count(term.namespaces, pod.name_space) > 0) return Answer::kYes;
  if (!term.namespace_selector) return Answer::kNo;
  return Not(Any(*term.namespace_selector, [&](const kube::LabelRule& requirement) {
    if (requirement.key != "kubernetes.io/metadata.name") return Answer::kUnknown;
    return requirement.Matches({{requirement.key, pod.name_space}}) ? Answer::kNo : Answer::kYes;
  }));
}

Answer HasNeighbour(const NodeModel& model, const NodeState& state, const kube::PodTerm& term) {
  if (!term.pods || !HasDomain(model, term)) return Answer::kNo;
  const Answer here = Any(state.pods, [&](const kube::Pod* pod) { return Selects(term, *pod); });
  return here == Answer::kNo && !IsLocal(model, term) ? Answer::kUnknown : here;
}

// The scheduler looks for one pod that all the terms select.
Answer MeetsAffinity(const NodeModel& model, const NodeState& state, const Demand& demand) {
  const std::vector<kube::PodTerm>& terms = demand.constraints->affinity;
  if (terms.empty()) return Answer::kYes;
  // A term without a selector matches no pod, on any node.
  if (!std::ranges::all_of(terms, [&](const kube::PodTerm& term) { return term.pods && HasDomain(model, term); }))
    return Answer::kNo;
  const auto suits = [&](const kube::Pod* pod) {
    return Not(Any(terms, [&](const kube::PodTerm& term) { return Not(Selects(term, *pod)); }));
  };
  const Answer here = Any(state.pods, suits);
  if (here != Answer::kNo) return here;
  // The first of a group that is drawn to itself may go anywhere, and only the whole cluster can say if it is the
  // first.
  const bool decided = std::ranges::any_of(terms, [&](const kube::PodTerm& term) { return IsLocal(model, term); });
  return decided && suits(demand.pod) == Answer::kNo ? Answer::kNo : Answer::kUnknown;
}

Answer MeetsOwnAntiAffinity(const NodeModel& model, const NodeState& state, const Demand& demand) {
  return Not(
      Any(demand.pod->anti_affinity, [&](const kube::PodTerm& term) { return HasNeighbour(model, state, term); }));
}

Answer MeetsOthersAntiAffinity(const NodeModel& model, const NodeState& state, const Demand& demand) {
  return Not(Any(state.pods, [&](const kube::Pod* other) {
    return Any(other->anti_affinity, [&](const kube::PodTerm& term) {
      return HasDomain(model, term) ? Selects(term, *demand.pod) : Answer::kNo;
    });
  }));
}

}  // namespace estimator
