#include "estimator/fit/relaxation.h"

#include <algorithm>

#include "estimator/judge/affinity.h"
#include "estimator/judge/filters.h"

namespace estimator {
namespace {

std::string Describe(const kube::NodeTerm& term) {
  kube::Selector all = term.labels;
  all.insert(all.end(), term.fields.begin(), term.fields.end());
  return kube::ToString(all);
}

void AddPodTerms(const char* kind, const std::vector<kube::PodTerm>& terms, std::vector<Preference>& preferences) {
  for (size_t i = 0; i < terms.size(); ++i) {
    preferences.push_back({kind, i, terms[i].weight,
                           kube::ToString(terms[i].pods.value_or(kube::Selector())) + " by " + terms[i].topology_key});
  }
}

}  // namespace

std::vector<Preference> PreferencesOf(const kube::Constraints& constraints) {
  std::vector<Preference> preferences;
  AddPodTerms("podAffinity", constraints.preferred_affinity, preferences);
  AddPodTerms("podAntiAffinity", constraints.preferred_anti_affinity, preferences);
  for (size_t i = 0; i < constraints.preferred_node_terms.size(); ++i) {
    const kube::NodeTerm& term = constraints.preferred_node_terms[i];
    preferences.push_back({"nodeAffinity", i, term.weight, Describe(term)});
  }
  std::ranges::stable_sort(preferences, std::greater(), &Preference::weight);
  return preferences;
}

const kube::PodTerm* PodTermOf(const kube::Constraints& constraints, const Preference& preference) {
  if (preference.kind == "nodeAffinity") return nullptr;
  return &(preference.repels() ? constraints.preferred_anti_affinity
                               : constraints.preferred_affinity)[preference.index];
}

Relaxation Relax(const NodeModel& model, const NodeState& state, const Demand& demand) {
  const kube::Constraints& constraints = *demand.constraints;
  Relaxation relaxation{.tolerated = Untolerated(model.node().taints, demand, kube::kPreferNoSchedule)};
  for (kube::Taint& taint : Untolerated(CnrTaintsFor(model, *demand.pod), demand, kube::kPreferNoSchedule))
    relaxation.tolerated.push_back(std::move(taint));
  for (Preference& preference : PreferencesOf(constraints)) {
    const kube::PodTerm* term = PodTermOf(constraints, preference);
    const bool unmet =
        term != nullptr
            ? HasNeighbour(model, state, *term) == (preference.repels() ? Answer::kYes : Answer::kNo)
            : model.cluster_known() && !Matches(constraints.preferred_node_terms[preference.index], model.node());
    if (unmet) relaxation.unmet.push_back(std::move(preference));
  }
  if (const auto& terms = constraints.required_node_terms; terms && model.cluster_known()) {
    const auto match =
        std::ranges::find_if(*terms, [&](const kube::NodeTerm& term) { return Matches(term, model.node()); });
    if (match != terms->end()) relaxation.required_term = match - terms->begin();
  }
  return relaxation;
}

std::vector<std::string> Undecided(const NodeModel& model, const NodeState& state, const Demand& demand) {
  const kube::Constraints& constraints = *demand.constraints;
  std::vector<std::string> list;
  const auto add_if = [&](bool undecided, const std::string& text) {
    if (undecided) list.push_back(text);
  };
  const auto unknown = [&](const kube::PodTerm& term) { return HasNeighbour(model, state, term) == Answer::kUnknown; };
  const std::string elsewhere = ": it depends on other nodes' pods, or on the labels of namespaces";
  add_if(MeetsAffinity(model, state, demand) == Answer::kUnknown, "pod affinity" + elsewhere);
  add_if(MeetsOwnAntiAffinity(model, state, demand) == Answer::kUnknown, "pod anti-affinity" + elsewhere);
  add_if(MeetsOthersAntiAffinity(model, state, demand) == Answer::kUnknown,
         "other pods' anti-affinity: it depends on the labels of namespaces");
  add_if(std::ranges::any_of(constraints.preferred_affinity, unknown) ||
             std::ranges::any_of(constraints.preferred_anti_affinity, unknown),
         "a preferred pod affinity or anti-affinity" + elsewhere);
  if (!model.cluster_known()) {
    add_if(!constraints.node_selector.empty() || constraints.required_node_terms ||
               !constraints.preferred_node_terms.empty(),
           "node selector and affinity: the node's labels are unknown");
    add_if(!demand.pod->host_ports.empty(), "host ports: the other pods' are unknown");
  }
  add_if(!model.snapshot.cnr && !demand.pod->qos_level.empty(), "the CNR's taints: it has not been read");
  for (size_t i = 0; i < model.resources.size(); ++i) {
    if (demand.requests[i] > 0 && !model.resources[i].known)
      list.push_back(model.resources[i].name + ": how much the node has is unknown");
  }
  return list;
}

}  // namespace estimator
