#include "estimator/packing/estimate_json.h"

#include "estimator/fit/fit_json.h"

namespace estimator {
namespace {

template <typename Value>
Json NullIfUnset(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

// These are many, so they are made with no room to spare.
Json PodsJson(const Workload& workload, int64_t count) {
  return Json::Object({{"kind", workload.kind},
                       {"namespace", workload.pod->name_space},
                       {"name", workload.pod->name},
                       {"count", count}});
}

Json UsesJson(const std::vector<Use>& uses) {
  std::vector<std::pair<std::string, Json>> members;
  members.reserve(uses.size());
  for (const Use& use : uses) {
    members.emplace_back(use.resource, Json::Object({{"allocatable", AmountJson(use.resource, use.allocatable)},
                                                     {"used", AmountJson(use.resource, use.used)},
                                                     {"stranded", AmountJson(use.resource, use.stranded)}}));
  }
  return Json::Object(std::move(members));
}

Json PlannedJson(const Estimate& estimate, const PlannedNodes& nodes) {
  std::vector<Json> numa;
  numa.reserve(nodes.usage.numa.size());
  for (size_t i = 0; i < nodes.usage.numa.size(); ++i) {
    numa.push_back(Json::Object(
        {{"id", Number(estimate.model->managers.numa_ids[i])}, {"resources", UsesJson(nodes.usage.numa[i])}}));
  }
  std::vector<Json> pods;
  pods.reserve(nodes.pods.size());
  for (const Placement& some : nodes.pods) pods.push_back(PodsJson(estimate.items[some.item].workload, some.count));
  return Json::Object()
      .Add("first", nodes.first)
      .Add("count", nodes.count)
      .Add("pods", Json::Array(std::move(pods)))
      .Add("resources", UsesJson(nodes.usage.node))
      .Add("numaNodes", Json::Array(std::move(numa)));
}

Json OnEveryNodeJson(const Estimate& estimate) {
  Json list = Json::ArrayOf(estimate.model->residents,
                            [](const Resident& resident) { return PodsJson({.kind = "Pod", .pod = resident.pod}, 1); });
  for (const Item& item : estimate.daemon_sets) list.Push(PodsJson(item.workload, 1));
  return list;
}

// Only the workloads of which there is something to say.
Json RemarksJson(const Estimate& estimate) {
  Json list = Json::Array();
  for (const std::vector<Item>* items : {&estimate.daemon_sets, &estimate.items}) {
    for (const Item& item : *items) {
      const Workload& workload = item.workload;
      const std::vector<Preference> given_up = item.GivenUp();
      if (given_up.empty() && item.tolerated.empty() && workload.not_evaluated.empty() && workload.warnings.empty())
        continue;
      list.Push(PodsJson(workload, workload.wanted)
                    .Add("givenUp", Json::ArrayOf(given_up, [](const Preference& one) { return ToJson(one); }))
                    .Add("toleratedTaints",
                         Json::ArrayOf(item.tolerated, [](const kube::Taint& taint) { return kube::ToJson(taint); }))
                    .Add("notEvaluated", Json::ArrayOf(TextsOf(workload.not_evaluated)))
                    .Add("warnings", Json::ArrayOf(workload.warnings)));
    }
  }
  return list;
}

Json HeadlineJson(const Estimate& estimate, WallTime now) {
  return Json::Object()
      .Add("node", estimate.name)
      .Add("ageSeconds", NullIfUnset(AgeInSeconds(estimate.read_at, now)))
      .Add("nodes", estimate.nodes)
      .Add("lowerBound", estimate.bound.nodes)
      .Add("cost", NullIfUnset(estimate.Cost()))
      .Add("placed", estimate.placed)
      .Add("unplaced", Json::ArrayOf(estimate.unplaced, [](const Unplaced& one) {
             return PodsJson(one.workload, one.count)
                 .Add("reason", one.reason)
                 .Add("kubeletReason", one.kubelet_reason)
                 .Add("conclusion", NameOf(one.conclusion));
           }));
}

}  // namespace

Json ToJson(const Estimate& estimate, WallTime now) {
  return HeadlineJson(estimate, now)
      .Add("lowerBoundReason", estimate.bound.reason)
      .Add("nodesWithoutPreferences", estimate.nodes_without_preferences.value_or(estimate.nodes))
      .Add("caveats", CaveatTextsJson(estimate.caveats))
      .Add("caveatCodes", CaveatCodesJson(estimate.caveats))
      .Add("remarks", RemarksJson(estimate))
      .Add("passedOver", Json::ArrayOf(estimate.passed_over, [](const PassedOver& object) { return ToJson(object); }))
      .Add("onEveryNode", OnEveryNodeJson(estimate))
      .Add("plan",
           Json::ArrayOf(estimate.plan, [&](const PlannedNodes& nodes) { return PlannedJson(estimate, nodes); }));
}

Json ToJson(const std::vector<Estimate>& ranked, WallTime now) {
  return HeadlineJson(ranked.front(), now).Add("answers", Json::ArrayOf(ranked, [now](const Estimate& one) {
                                                 return ToJson(one, now);
                                               }));
}

}  // namespace estimator
