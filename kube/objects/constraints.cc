#include "kube/objects/constraints.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/format/json.h"
#include "kube/objects/node_features.h"

namespace kube {
namespace {

constexpr const char* kRequired = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr const char* kPreferred = "preferredDuringSchedulingIgnoredDuringExecution";

NodeTerm ReadNodeTerm(JsonView json) {
  json.RejectUnknownKeys({"matchExpressions", "matchFields"});
  for (const JsonView field : json["matchFields"].Items()) field["key"].OneOf({"metadata.name"});
  return {ReadLabelRules(json["matchExpressions"]), ReadLabelRules(json["matchFields"])};
}

int64_t ReadWeight(JsonView json) {
  const int64_t weight = json["weight"].Required().Integer();
  if (weight < 1 || weight > 100) json["weight"].Reject("must be from 1 to 100");
  return weight;
}

// Mirrors applyLabelKeysToLabelSelector in pkg/registry/core/pod/strategy.go.
void AddRulesOfOwnLabels(JsonView keys, LabelRule::Operator op, JsonView metadata, Selector& selector) {
  for (const std::string& key : keys.Strings()) {
    const JsonView value = metadata["labels"][key];
    if (value.Exists()) selector.push_back({.key = key, .op = op, .values = {value.String()}});
  }
}

PodTerm ReadPodTerm(JsonView json, JsonView metadata, const std::string& name_space) {
  PodTerm term{.namespaces = json["namespaces"].Strings(), .topology_key = json["topologyKey"].Required().String()};
  if (json["namespaceSelector"].Exists()) term.namespace_selector = ReadSelector(json["namespaceSelector"]);
  if (term.namespaces.empty() && !term.namespace_selector) term.namespaces = {name_space};
  if (!json["labelSelector"].Exists()) return term;
  Selector& pods = term.pods.emplace(ReadSelector(json["labelSelector"]));
  AddRulesOfOwnLabels(json["matchLabelKeys"], LabelRule::Operator::kIn, metadata, pods);
  AddRulesOfOwnLabels(json["mismatchLabelKeys"], LabelRule::Operator::kNotIn, metadata, pods);
  return term;
}

std::vector<PodTerm> ReadRequiredTerms(JsonView json, JsonView metadata, const std::string& name_space) {
  json.RejectUnknownKeys({kRequired, kPreferred});
  return json[kRequired].Map([&](JsonView term) { return ReadPodTerm(term, metadata, name_space); });
}

std::vector<PodTerm> ReadPreferredTerms(JsonView json, JsonView metadata, const std::string& name_space) {
  return json[kPreferred].Map([&](JsonView item) {
    PodTerm term = ReadPodTerm(item["podAffinityTerm"].Required(), metadata, name_space);
    term.weight = ReadWeight(item);
    return term;
  });
}

void ReadNodeAffinity(JsonView json, Constraints& constraints) {
  json.RejectUnknownKeys({kRequired, kPreferred});
  if (json[kRequired].Exists()) {
    const JsonView terms = json[kRequired]["nodeSelectorTerms"];
    if (terms.Items().empty()) terms.Reject("needs at least one term");
    constraints.required_node_terms = terms.Map(ReadNodeTerm);
  }
  constraints.preferred_node_terms = json[kPreferred].Map([](JsonView item) {
    NodeTerm term = ReadNodeTerm(item["preference"]);
    term.weight = ReadWeight(item);
    return term;
  });
}

void ReadPodAffinities(JsonView affinity, JsonView metadata, const std::string& name_space, Constraints& constraints) {
  affinity.RejectUnknownKeys({"nodeAffinity", "podAffinity", "podAntiAffinity"});
  constraints.affinity = ReadRequiredTerms(affinity["podAffinity"], metadata, name_space);
  constraints.preferred_affinity = ReadPreferredTerms(affinity["podAffinity"], metadata, name_space);
  constraints.preferred_anti_affinity = ReadPreferredTerms(affinity["podAntiAffinity"], metadata, name_space);
}

// All but affinity, spread and tolerations.
void ReadPlainConstraints(JsonView spec, Constraints& constraints) {
  constraints.node_name = spec["nodeName"].String();
  constraints.node_selector = spec["nodeSelector"].StringsByKey();
  constraints.operating_system = spec["os"]["name"].String();
  constraints.node_features = NodeFeaturesNeededBy(spec);
  for (const JsonView sysctl : spec["securityContext"]["sysctls"].Items())
    constraints.sysctls.push_back(sysctl["name"].Required().String());
}

// Runs `read`, and notes it if that fails.
template <typename Read>
bool TryToRead(StoredTerms& terms, const Read& read) {
  try {
    read();
    return true;
  } catch (const std::runtime_error&) {
    terms.complete = false;
    return false;
  }
}

void ReadStoredTolerations(JsonView list, StoredTerms& terms) {
  std::vector<Toleration>& tolerations = terms.constraints.tolerations;
  for (const JsonView json : list.Items()) {
    if (TryToRead(terms, [&] { tolerations.push_back(ReadToleration(json)); })) continue;
    Toleration any_value{.key = json["key"].String(), .op = Toleration::Operator::kExists};
    any_value.effect = json["effect"].String();
    tolerations.push_back(std::move(any_value));
  }
}

}  // namespace

// Mirrors filterTopologySpreadConstraints in pkg/scheduler/framework/plugins/podtopologyspread/common.go.
std::vector<SpreadRule> ReadSpread(JsonView list, JsonView metadata) {
  std::vector<SpreadRule> rules;
  for (const JsonView json : list.Items()) {
    if (json["whenUnsatisfiable"].String() == "ScheduleAnyway") continue;
    SpreadRule rule{.topology_key = json["topologyKey"].Required().String(),
                    .max_skew = std::max<int64_t>(json["maxSkew"].Between(1, INT32_MAX), 1),
                    .min_domains = std::max<int64_t>(json["minDomains"].Between(1, INT32_MAX), 1),
                    .honours_node_affinity = json["nodeAffinityPolicy"].OneOf({"Honor", "Ignore"}) != "Ignore",
                    .honours_taints = json["nodeTaintsPolicy"].OneOf({"Honor", "Ignore"}) == "Honor"};
    if (json["labelSelector"].Exists()) {
      Selector& pods = rule.pods.emplace(ReadSelector(json["labelSelector"]));
      AddRulesOfOwnLabels(json["matchLabelKeys"], LabelRule::Operator::kIn, metadata, pods);
    }
    rules.push_back(std::move(rule));
  }
  return rules;
}

Constraints ReadConstraints(JsonView metadata, JsonView spec, const std::string& name_space) {
  Constraints constraints;
  ReadPodAffinities(spec["affinity"], metadata, name_space, constraints);
  constraints.tolerations = spec["tolerations"].Map(ReadToleration);
  ReadNodeAffinity(spec["affinity"]["nodeAffinity"], constraints);
  ReadPlainConstraints(spec, constraints);
  constraints.spread = ReadSpread(spec["topologySpreadConstraints"], metadata);
  return constraints;
}

StoredTerms ReadStoredTerms(JsonView spec, const std::string& name_space, bool with_constraints) {
  StoredTerms terms;
  TryToRead(terms, [&] { terms.anti_affinity = ReadAntiAffinity({}, spec, name_space); });
  if (!with_constraints) return terms;
  TryToRead(terms, [&] { ReadPodAffinities(spec["affinity"], {}, name_space, terms.constraints); });
  TryToRead(terms, [&] { ReadStoredTolerations(spec["tolerations"], terms); });
  TryToRead(terms, [&] { ReadNodeAffinity(spec["affinity"]["nodeAffinity"], terms.constraints); });
  TryToRead(terms, [&] { ReadPlainConstraints(spec, terms.constraints); });
  return terms;
}

std::vector<PodTerm> ReadAntiAffinity(JsonView metadata, JsonView spec, const std::string& name_space) {
  return ReadRequiredTerms(spec["affinity"]["podAntiAffinity"], metadata, name_space);
}

}  // namespace kube
