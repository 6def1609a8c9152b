#include "estimator/fit/relaxation.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "estimator/judge/affinity.h"
#include "estimator/judge/filters.h"

namespace estimator {
namespace {

std::string TermText(const kube::NodeTerm& term) {
  kube::Selector all = term.labels;
  all.insert(all.end(), term.fields.begin(), term.fields.end());
  return kube::ToString(all);
}

std::string TermText(const kube::PodTerm& term) {
  return kube::ToString(term.pods.value_or(kube::Selector())) + " by " + term.topology_key;
}

template <typename Term>
void AddPreferences(Preference::Kind kind, const std::vector<Term>& terms, std::vector<Preference>& preferences) {
  for (size_t i = 0; i < terms.size(); ++i)
    preferences.push_back({.kind = kind, .index = i, .weight = terms[i].weight, .term = TermText(terms[i])});
}

bool IsKnownToBeUnmet(const Preference& preference, const NodeModel& model, const NodeState& state,
                      const Demand& demand) {
  if (preference.kind == Preference::Kind::kNodeAffinity)
    return model.cluster_known() && !Matches(demand.constraints->preferred_node_terms[preference.index], model.node());
  const Answer has_neighbour = HasPreferredNeighbour(model, state, demand, preference.repels(), preference.index);
  return preference.repels() ? has_neighbour == Answer::kYes : has_neighbour == Answer::kNo;
}

std::optional<size_t> FirstMatchingTerm(const NodeModel& model, const kube::Constraints& constraints) {
  if (!constraints.required_node_terms || !model.cluster_known()) return std::nullopt;
  const std::vector<kube::NodeTerm>& terms = *constraints.required_node_terms;
  for (size_t i = 0; i < terms.size(); ++i) {
    if (Matches(terms[i], model.node())) return i;
  }
  return std::nullopt;
}

}  // namespace

std::string_view NameOf(Preference::Kind kind) {
  if (kind == Preference::Kind::kNodeAffinity) return "nodeAffinity";
  return kind == Preference::Kind::kPodAffinity ? "podAffinity" : "podAntiAffinity";
}

std::vector<Preference> PreferencesOf(const kube::Constraints& constraints) {
  std::vector<Preference> preferences;
  AddPreferences(Preference::Kind::kPodAffinity, constraints.preferred_affinity, preferences);
  AddPreferences(Preference::Kind::kPodAntiAffinity, constraints.preferred_anti_affinity, preferences);
  AddPreferences(Preference::Kind::kNodeAffinity, constraints.preferred_node_terms, preferences);
  std::ranges::stable_sort(preferences, std::greater(), &Preference::weight);
  return preferences;
}

const kube::PodTerm* PodTermOf(const kube::Constraints& constraints, const Preference& preference) {
  if (preference.kind == Preference::Kind::kNodeAffinity) return nullptr;
  if (preference.repels()) return &constraints.preferred_anti_affinity[preference.index];
  return &constraints.preferred_affinity[preference.index];
}

Relaxation Relax(const NodeModel& model, const NodeState& state, const Demand& demand) {
  Relaxation relaxation;
  for (Preference& preference : PreferencesOf(*demand.constraints)) {
    if (IsKnownToBeUnmet(preference, model, state, demand)) relaxation.unmet.push_back(std::move(preference));
  }
  relaxation.required_term = FirstMatchingTerm(model, *demand.constraints);
  relaxation.tolerated = Untolerated(model.node().taints, demand, kube::kPreferNoSchedule);
  for (kube::Taint& taint : Untolerated(CnrTaintsFor(model, *demand.pod), demand, kube::kPreferNoSchedule))
    relaxation.tolerated.push_back(std::move(taint));
  return relaxation;
}

}  // namespace estimator
