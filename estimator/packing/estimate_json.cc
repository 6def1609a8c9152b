#include "estimator/packing/estimate_json.h"

#include "estimator/fit/fit_json.h"

namespace estimator {
namespace {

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

Json PlannedJson(const NodeKind& kind, std::span<const Item> items, const PlannedNodes& nodes) {
  std::vector<Json> numa;
  numa.reserve(nodes.usage.numa.size());
  for (size_t i = 0; i < nodes.usage.numa.size(); ++i) {
    numa.push_back(
        Json::Object({{"id", Number(kind.model->managers.numa_ids[i])}, {"resources", UsesJson(nodes.usage.numa[i])}}));
  }
  return Json::Object()
      .Add("first", nodes.first)
      .Add("count", nodes.count)
      .Add("pods", PodsJson(items, nodes.pods))
      .Add("resources", UsesJson(nodes.usage.node))
      .Add("numaNodes", Json::Array(std::move(numa)));
}

Json HeadlineJson(const Estimate& estimate, WallTime now) {
  return Json::Object()
      .Add("node", estimate.name)
      .Add("ageSeconds", NullIfUnset(AgeInSeconds(estimate.read_at, now)))
      .Add("nodes", estimate.nodes)
      .Add("lowerBound", estimate.bound.nodes)
      .Add("cost", NullIfUnset(estimate.Cost()))
      .Add("placed", estimate.placed)
      .Add("unplaced", Json::ArrayOf(estimate.unplaced, [](const Unplaced& one) { return ToJson(one); }));
}

}  // namespace

// These are many, so they are made with no room to spare.
Json PodsJson(const Workload& workload, int64_t count) {
  return Json::Object({{"kind", workload.kind},
                       {"namespace", workload.pod->name_space},
                       {"name", workload.pod->name},
                       {"count", count}});
}

Json PodsJson(std::span<const Item> items, const std::vector<Placement>& pods) {
  std::vector<Json> list;
  for (const Placement& some : Merged(pods)) list.push_back(PodsJson(items[some.item].workload, some.count));
  return Json::Array(std::move(list));
}

Json ToJson(const Unplaced& unplaced) {
  return PodsJson(unplaced.workload, unplaced.count)
      .Add("reason", unplaced.reason)
      .Add("kubeletReason", unplaced.kubelet_reason)
      .Add("conclusion", NameOf(unplaced.conclusion));
}

void AddRemarks(std::span<const Item> items, Json& list) {
  for (const Item& item : items) {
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

void AddNodes(const NodeKind& kind, std::span<const Item> items, Json& json) {
  Json everywhere = Json::ArrayOf(kind.model->residents, [](const Resident& resident) {
    return PodsJson({.kind = "Pod", .pod = resident.pod}, 1);
  });
  for (const Item& item : kind.daemon_sets) everywhere.Push(PodsJson(item.workload, 1));
  json.Add("onEveryNode", std::move(everywhere)).Add("plan", Json::ArrayOf(kind.plan, [&](const PlannedNodes& nodes) {
                                                       return PlannedJson(kind, items, nodes);
                                                     }));
}

Json ToJson(const Estimate& estimate, WallTime now) {
  Json json = HeadlineJson(estimate, now)
                  .Add("lowerBoundReason", estimate.bound.reason)
                  .Add("nodesWithoutPreferences", estimate.nodes_without_preferences.value_or(estimate.nodes));
  AddCaveats(estimate.caveats, estimate.passed_over, json);
  Json remarks = Json::Array();
  AddRemarks(estimate.daemon_sets, remarks);
  AddRemarks(estimate.items, remarks);
  json.Add("remarks", std::move(remarks))
      .Add("passedOver", Json::ArrayOf(estimate.passed_over, [](const PassedOver& object) { return ToJson(object); }));
  AddNodes(estimate, estimate.items, json);
  return json;
}

Json ToJson(const std::vector<Estimate>& ranked, WallTime now) {
  return HeadlineJson(ranked.front(), now).Add("answers", Json::ArrayOf(ranked, [now](const Estimate& one) {
                                                 return ToJson(one, now);
                                               }));
}

}  // namespace estimator
