#include "estimator/planning/plan_json.h"

#include "estimator/fit/fit_json.h"
#include "estimator/packing/estimate_json.h"

namespace estimator {
namespace {

Json TemplatesJson(const Plan& plan) {
  Json list = Json::Array();
  for (const NodeKind& kind : plan.kinds) {
    if (kind.nodes == 0) continue;
    Json json = Json::Object().Add("node", kind.name).Add("nodes", kind.nodes).Add("cost", NullIfUnset(kind.Cost()));
    AddNodes(kind, plan.items, json);
    list.Push(std::move(json));
  }
  return list;
}

Json MoveJson(const Plan& plan, const Move& move) {
  const kube::Pod& pod = plan.items[move.item].pod();
  return Json::Object()
      .Add("namespace", pod.name_space)
      .Add("name", pod.name)
      .Add("from", move.from)
      .Add("to", move.to.empty() ? Json() : Json(move.to))
      .Add("toNewNode", move.to_new_node)
      .Add("localStorage", pod.local_storage)
      .Add("volumeClaims", pod.volume_claims)
      .Add("hasNoController", pod.is_bare)
      .Add("budgets", move.budgets ? Json::ArrayOf(*move.budgets, &kube::Budget::name) : Json());
}

Json SpareJson(const Spare& spare) {
  return Json::Object()
      .Add("lostAtOnce", spare.at_once)
      .Add("nodes", spare.nodes)
      .Add("lossesTried", spare.losses_tried)
      .Add("exhaustive", spare.is_exhaustive)
      .Add("worstLoss", Json::Object()
                            .Add("nodes", Json::ArrayOf(spare.worst_loss))
                            .Add("pods", spare.pods_of_worst)
                            .Add("spareNodesUsed", spare.spares_used_by_worst));
}

Json RemarksJson(const Plan& plan) {
  Json list = Json::Array();
  for (const NodeKind& kind : plan.kinds) {
    if (kind.nodes > 0) AddRemarks(kind.daemon_sets, list);
  }
  AddRemarks(plan.items, list);
  return list;
}

}  // namespace

Json ToJson(const Plan& plan) {
  Json json = Json::Object()
                  .Add("nodes", plan.Nodes())
                  .Add("lowerBound", plan.bound.nodes)
                  .Add("cost", NullIfUnset(plan.Cost()))
                  .Add("placed", plan.placed)
                  .Add("unplaced", Json::ArrayOf(plan.unplaced, [](const Unplaced& one) { return ToJson(one); }))
                  .Add("lowerBoundReason", plan.bound.reason)
                  .Add("nodesWithoutPreferences", plan.nodes_without_preferences.value_or(plan.Nodes()));
  AddCaveats(plan.caveats, plan.passed_over, json);
  const auto filled_json = [&](const FilledNode& node) {
    return Json::Object().Add("node", node.name).Add("pods", PodsJson(plan.items, node.pods));
  };
  const auto shortfall_json = [&](const Shortfall& one) {
    return PodsJson(plan.items[one.item].workload, one.count).Add("reasons", Json::ObjectOf(one.nodes_by_reason));
  };
  json.Add("notes", Json::ArrayOf(plan.notes))
      .Add("remarks", RemarksJson(plan))
      .Add("passedOver", Json::ArrayOf(plan.passed_over, [](const PassedOver& object) { return ToJson(object); }))
      .Add("templates", TemplatesJson(plan))
      .Add("existing", Json::ArrayOf(plan.filled, filled_json))
      .Add("shortfalls", Json::ArrayOf(plan.shortfalls, shortfall_json))
      .Add("moves", Json::ArrayOf(plan.moves, [&](const Move& move) { return MoveJson(plan, move); }));
  if (plan.spare) json.Add("spare", SpareJson(*plan.spare));
  return json;
}

}  // namespace estimator
