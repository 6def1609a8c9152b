#include "estimator/judge/affinity.h"

#include <algorithm>
#include <array>
#include <functional>
#include <ranges>
#include <vector>

namespace estimator {
namespace {

constexpr const char* kNamespaceNameLabel = "kubernetes.io/metadata.name";

// Yes if it is yes for one item, no if it is no for all, and else unknown.
template <typename Items, typename Question>
Answer Any(const Items& items, const Question& question) {
  Answer any = Answer::kNo;
  for (const auto& item : items) {
    const Answer answer = question(item);
    if (answer == Answer::kYes) return Answer::kYes;
    if (answer == Answer::kUnknown) any = Answer::kUnknown;
  }
  return any;
}

// No if it is no for one item, yes if it is yes for all, and else unknown.
template <typename Items, typename Question>
Answer All(const Items& items, const Question& question) {
  Answer all = Answer::kYes;
  for (const auto& item : items) {
    const Answer answer = question(item);
    if (answer == Answer::kNo) return Answer::kNo;
    if (answer == Answer::kUnknown) all = Answer::kUnknown;
  }
  return all;
}

// Yes if it is no for all items, no if it is yes for one, and else unknown.
template <typename Items, typename Question>
Answer None(const Items& items, const Question& question) {
  const Answer any = Any(items, question);
  if (any == Answer::kUnknown) return Answer::kUnknown;
  return any == Answer::kYes ? Answer::kNo : Answer::kYes;
}

// A node that lacks the term's label is in none of its domains.
bool MayHaveDomain(const NodeModel& model, const kube::PodTerm& term) {
  return !model.cluster_known() || model.node().labels.contains(term.topology_key);
}

bool SeesWholeDomain(const NodeModel& model, const kube::PodTerm& term) {
  return model.cluster_known() && term.topology_key == kube::kHostnameLabel;
}

Answer NamespaceMeets(const std::string& name_space, const kube::LabelRule& requirement) {
  if (requirement.key != kNamespaceNameLabel) return Answer::kUnknown;
  const StringMap labels = {{kNamespaceNameLabel, name_space}};
  return requirement.Matches(labels) ? Answer::kYes : Answer::kNo;
}

Answer Either(Answer a, Answer b) { return Any(std::array{a, b}, std::identity()); }
Answer Both(Answer a, Answer b) { return All(std::array{a, b}, std::identity()); }
Answer Not(Answer answer) { return None(std::array{answer}, std::identity()); }

const NamespaceLabels* NamespacesOf(const Demand& demand) {
  return demand.elsewhere == nullptr ? nullptr : demand.elsewhere->namespaces;
}

// `on_other_nodes` is the list of Elsewhere that goes with `terms`.
Answer HasNeighbourAt(const NodeModel& model, const NodeState& state, const Demand& demand,
                      const std::vector<kube::PodTerm>& terms, std::vector<Answer> Elsewhere::* on_other_nodes,
                      size_t position) {
  const kube::PodTerm& term = terms[position];
  if (demand.elsewhere == nullptr) return HasNeighbour(model, state, term);
  if (!MayHaveDomain(model, term)) return Answer::kNo;
  const Answer here = Any(state.pods, [&](const kube::Pod* pod) { return Selects(term, *pod, NamespacesOf(demand)); });
  return Either(here, (demand.elsewhere->*on_other_nodes)[position]);
}

}  // namespace

bool Matches(const kube::NodeTerm& term, const kube::Node& node) {
  if (term.labels.empty() && term.fields.empty()) return false;
  if (!kube::Matches(term.labels, node.labels)) return false;
  return term.fields.empty() || kube::Matches(term.fields, StringMap{{"metadata.name", node.name}});
}

bool SelectsNode(const kube::Constraints& constraints, const kube::Node& node) {
  if (!std::ranges::includes(node.labels, constraints.node_selector)) return false;
  const auto& terms = constraints.required_node_terms;
  return !terms || std::ranges::any_of(*terms, [&](const kube::NodeTerm& term) { return Matches(term, node); });
}

Answer Selects(const kube::PodTerm& term, const kube::Pod& pod, const NamespaceLabels* namespaces) {
  if (!term.pods || !kube::Matches(*term.pods, pod.labels)) return Answer::kNo;
  if (std::ranges::count(term.namespaces, pod.name_space) > 0) return Answer::kYes;
  if (!term.namespace_selector) return Answer::kNo;
  if (namespaces != nullptr) {
    if (const auto labels = namespaces->find(pod.name_space); labels != namespaces->end())
      return kube::Matches(*term.namespace_selector, labels->second) ? Answer::kYes : Answer::kNo;
  }
  return All(*term.namespace_selector,
             [&](const kube::LabelRule& requirement) { return NamespaceMeets(pod.name_space, requirement); });
}

Answer AllSelect(const std::vector<kube::PodTerm>& terms, const kube::Pod& pod, const NamespaceLabels* namespaces) {
  return All(terms, [&](const kube::PodTerm& term) { return Selects(term, pod, namespaces); });
}

Answer HasNeighbour(const NodeModel& model, const NodeState& state, const kube::PodTerm& term) {
  if (!term.pods || !MayHaveDomain(model, term)) return Answer::kNo;
  const Answer here = Any(state.pods, [&](const kube::Pod* pod) { return Selects(term, *pod); });
  if (here == Answer::kNo && !SeesWholeDomain(model, term)) return Answer::kUnknown;
  return here;
}

Answer HasPreferredNeighbour(const NodeModel& model, const NodeState& state, const Demand& demand, bool repels,
                             size_t term) {
  const kube::Constraints& constraints = *demand.constraints;
  return repels ? HasNeighbourAt(model, state, demand, constraints.preferred_anti_affinity,
                                 &Elsewhere::preferred_anti_affinity, term)
                : HasNeighbourAt(model, state, demand, constraints.preferred_affinity, &Elsewhere::preferred_affinity,
                                 term);
}

Answer MeetsAffinity(const NodeModel& model, const NodeState& state, const Demand& demand) {
  const std::vector<kube::PodTerm>& terms = demand.constraints->affinity;
  if (terms.empty()) return Answer::kYes;
  // A term without a selector matches no pod, on any node.
  const auto may_be_met = [&](const kube::PodTerm& term) { return term.pods && MayHaveDomain(model, term); };
  if (!std::ranges::all_of(terms, may_be_met)) return Answer::kNo;

  const auto selected_by_all = [&](const kube::Pod* pod) { return AllSelect(terms, *pod, NamespacesOf(demand)); };
  const Answer here = Any(state.pods, selected_by_all);
  if (const Elsewhere* elsewhere = demand.elsewhere) {
    const Answer has_company = Either(here, All(elsewhere->affinity, std::identity()));
    // The first pod of a group that selects itself may go anywhere.
    const Answer is_first = Both(Not(Either(here, elsewhere->affinity_anywhere)), selected_by_all(demand.pod));
    return Either(has_company, is_first);
  }
  if (here != Answer::kNo) return here;

  const auto needs_it_here = [&](const kube::PodTerm& term) { return SeesWholeDomain(model, term); };
  if (std::ranges::none_of(terms, needs_it_here)) return Answer::kUnknown;
  // Only the whole cluster can say whether it is the first of its group.
  return selected_by_all(demand.pod) == Answer::kNo ? Answer::kNo : Answer::kUnknown;
}

Answer MeetsOwnAntiAffinity(const NodeModel& model, const NodeState& state, const Demand& demand) {
  const std::vector<kube::PodTerm>& terms = demand.pod->anti_affinity;
  return None(std::views::iota(size_t{0}, terms.size()), [&](size_t term) {
    return HasNeighbourAt(model, state, demand, terms, &Elsewhere::anti_affinity, term);
  });
}

Answer MeetsOthersAntiAffinity(const NodeModel& model, const NodeState& state, const Demand& demand) {
  const auto repels = [&](const kube::PodTerm& term) {
    return MayHaveDomain(model, term) ? Selects(term, *demand.pod, NamespacesOf(demand)) : Answer::kNo;
  };
  const Answer here = Any(state.pods, [&](const kube::Pod* other) { return Any(other->anti_affinity, repels); });
  return Not(demand.elsewhere == nullptr ? here : Either(here, demand.elsewhere->repelled));
}

}  // namespace estimator
