#include "kube/objects/constraints.h"

#include <algorithm>

#include "base/format/json.h"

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

}  // namespace

Constraints ReadConstraints(JsonView metadata, JsonView spec, const std::string& name_space) {
  const JsonView affinity = spec["affinity"];
  affinity.RejectUnknownKeys({"nodeAffinity", "podAffinity", "podAntiAffinity"});
  Constraints constraints{
      .node_name = spec["nodeName"].String(),
      .node_selector = spec["nodeSelector"].StringsByKey(),
      .affinity = ReadRequiredTerms(affinity["podAffinity"], metadata, name_space),
      .preferred_affinity = ReadPreferredTerms(affinity["podAffinity"], metadata, name_space),
      .preferred_anti_affinity = ReadPreferredTerms(affinity["podAntiAffinity"], metadata, name_space),
      .tolerations = spec["tolerations"].Map(ReadToleration),
      .sysctls =
          spec["securityContext"]["sysctls"].Map([](JsonView sysctl) { return sysctl["name"].Required().String(); }),
      .operating_system = spec["os"]["name"].String()};
  ReadNodeAffinity(affinity["nodeAffinity"], constraints);
  for (const JsonView spread : spec["topologySpreadConstraints"].Items()) {
    if (spread["whenUnsatisfiable"].String() != "ScheduleAnyway")
      constraints.spread_keys.push_back(spread["topologyKey"].Required().String());
  }
  return constraints;
}

std::vector<PodTerm> ReadAntiAffinity(JsonView metadata, JsonView spec, const std::string& name_space) {
  return ReadRequiredTerms(spec["affinity"]["podAntiAffinity"], metadata, name_space);
}

}  // namespace kube
