#include "estimator/fit/fit_json.h"

#include <algorithm>
#include <cmath>

#include "estimator/node/kubelet_model.h"

namespace estimator {
namespace {

// None for a pod that the kubelet rejects: an empty `cpus` would mean the shared pool.
Json ContainersJson(const Managers& managers, const WorkloadFit& fit) {
  Json list = Json::Array();
  for (size_t i = 0; !fit.verdict.rejection && i < fit.workload.pod->containers.size(); ++i) {
    const kube::Container& container = fit.workload.pod->containers[i];
    const ContainerAllocation& grant = fit.verdict.admission.containers[i];
    list.Push(
        Json::Object()
            .Add("name", container.name)
            .Add("role", kube::ToString(container.role))
            .Add("cpus", grant.cpus.ToString())
            .Add("memoryNodes", Json::ArrayOf(IdsOf(managers, grant.memory), topology::Number<topology::NumaId>))
            .Add("alignedTo", Json::ArrayOf(IdsOf(managers, grant.aligned_to), topology::Number<topology::NumaId>)));
  }
  return list;
}

void AddVerdict(const Managers& managers, const WorkloadFit& fit, Json& json) {
  const auto& rejection = fit.verdict.rejection;
  json.Add("kubeletReason", rejection ? rejection->reason : "")
      .Add("kubeletMessage", rejection ? rejection->message : "")
      .Add("schedulerReasons", Json::ArrayOf(fit.verdict.obstacles,
                                             [](const Obstacle& obstacle) {
                                               return Json::Object()
                                                   .Add("filter", obstacle.filter)
                                                   .Add("message", obstacle.message)
                                                   .AddIfAny("detail", obstacle.detail);
                                             }))
      .Add("containers", ContainersJson(managers, fit))
      .Add("replicas", fit.replicas)
      .Add("replicasExact", !fit.replicas_cut_short && !fit.replicas_uncertain)
      .Add("replicasLimitedBy", fit.limited_by);
}

Json ShortageJson(const Shortage& shortage) {
  const auto amount = [&](int64_t value) { return AmountJson(shortage.resource, value); };
  return Json::Object()
      .Add("resource", shortage.resource)
      .Add("numaNode", shortage.numa_node ? Json(Number(*shortage.numa_node)) : Json())
      .Add("wanted", amount(shortage.wanted))
      .Add("free", amount(shortage.free))
      .Add("short", amount(shortage.wanted - shortage.free))
      .Add("heldBy", Json::ArrayOf(shortage.holders,
                                   [&](const Share& share) {
                                     return Json::Object().Add("pod", share.pod).Add("amount", amount(share.amount));
                                   }))
      .Add("moreHolders", shortage.more_holders);
}

Json ExplanationJson(const Managers& managers, const Explanation& explanation) {
  Json wanted = Json::Object();
  for (const NumaRow& row : explanation.table) wanted.Add(row.resource, AmountJson(row.resource, row.wanted));
  Json nodes = Json::Array();
  for (size_t node = 0; node < managers.nodes() && !explanation.table.empty(); ++node) {
    Json free = Json::Object();
    for (const NumaRow& row : explanation.table) free.Add(row.resource, AmountJson(row.resource, row.free[node]));
    nodes.Push(Json::Object().Add("id", Number(managers.numa_ids[node])).Add("free", std::move(free)));
  }
  return Json::Object()
      .AddIfAny("container", explanation.container)
      .Add("wanted", std::move(wanted))
      .Add("numaNodes", std::move(nodes))
      .Add("shortages", Json::ArrayOf(explanation.shortages, ShortageJson))
      .Add("notes", Json::ArrayOf(explanation.notes));
}

Json NearestJson(const kube::Pod& pod) {
  return Json::Object()
      .Add("requests", kube::ToJson(kube::EffectiveRequests(pod)))
      .Add("containers", Json::ArrayOf(pod.containers, [](const kube::Container& container) {
             return Json::Object()
                 .Add("name", container.name)
                 .Add("requests", kube::ToJson(container.resources.requests));
           }));
}

Json WorkloadJson(const Managers& managers, const WorkloadFit& fit) {
  const kube::Pod& pod = *fit.workload.pod;
  const Relaxation& relaxation = fit.relaxation;
  Json json = Json::Object()
                  .Add("kind", fit.workload.kind)
                  .Add("namespace", pod.name_space)
                  .Add("name", pod.name)
                  .Add("wanted", fit.workload.wanted)
                  .Add("placed", fit.placed)
                  .Add("qosClass", kube::ToString(kube::QosOf(pod)))
                  .Add("requests", kube::ToJson(kube::EffectiveRequests(pod)))
                  .Add("limits", kube::ToJson(kube::EffectiveLimits(pod)));
  AddVerdict(managers, fit, json);
  if (fit.explanation) json.Add("explanation", ExplanationJson(managers, *fit.explanation));
  if (fit.nearest) json.Add("nearestFit", NearestJson(*fit.nearest));
  json.Add("relaxation",
           Json::Object()
               .Add("unmetPreferences",
                    Json::ArrayOf(relaxation.unmet, [](const Preference& one) { return ToJson(one); }))
               .Add("matchedRequiredTerm", relaxation.required_term ? Json(*relaxation.required_term) : Json())
               .Add("toleratedTaints",
                    Json::ArrayOf(relaxation.tolerated, [](const kube::Taint& taint) { return kube::ToJson(taint); })))
      .Add("notEvaluated", Json::ArrayOf(fit.workload.not_evaluated))
      .Add("warnings", Json::ArrayOf(fit.workload.warnings));
  return json;
}

Json VictimJson(const Victim& victim) {
  const auto budget_json = [](const kube::Budget& budget) {
    return Json::Object().Add("name", budget.name).Add("disruptionsAllowed", budget.disruptions_allowed);
  };
  return Json::Object()
      .Add("namespace", victim.pod->name_space)
      .Add("name", victim.pod->name)
      .Add("priority", victim.pod->priority.value_or(0))
      .Add("localStorage", victim.pod->local_storage)
      .Add("volumeClaims", victim.pod->volume_claims)
      .Add("resourceClaims", victim.pod->resource_claims)
      .Add("disruptionBudgets", victim.budgets ? Json::ArrayOf(*victim.budgets, budget_json) : Json());
}

}  // namespace

Json AmountJson(std::string_view resource, int64_t amount) { return ToQuantity(resource, amount).ToString(); }

Json ToJson(const Preference& preference) {
  return Json::Object()
      .Add("kind", preference.kind)
      .Add("index", preference.index)
      .Add("weight", preference.weight)
      .Add("term", preference.term);
}

Json ToJson(const PassedOver& object) {
  return Json::Object().Add("kind", object.kind).Add("name", object.name).Add("reason", object.reason);
}

std::optional<double> AgeInSeconds(std::optional<WallTime> read_at, WallTime now) {
  if (!read_at) return std::nullopt;
  return std::max(0.0, std::round(std::chrono::duration<double, std::milli>(now - *read_at).count()) / 1000);
}

Json ToJson(const FitAnswer& answer, WallTime now) {
  const NodeModel& model = *answer.model;
  const auto age = AgeInSeconds(ReadAt(model.snapshot), now);
  Json json =
      Json::Object().Add("node", model.name()).Add("ageSeconds", age ? Json(*age) : Json()).Add("fits", answer.fits());
  AddVerdict(model.managers, answer.workloads[answer.headline], json);
  json.Add("caveats", Json::ArrayOf(answer.caveats))
      .Add("workloads",
           Json::ArrayOf(answer.workloads, [&](const WorkloadFit& fit) { return WorkloadJson(model.managers, fit); }))
      .Add("passedOver", Json::ArrayOf(answer.passed_over, [](const PassedOver& object) { return ToJson(object); }));
  if (const auto& advice = answer.eviction) {
    json.Add("eviction", Json::Object()
                             .Add("priority", advice->priority)
                             .Add("possible", !advice->victims.empty())
                             .Add("proven", advice->proven)
                             .Add("pods", Json::ArrayOf(advice->victims, VictimJson))
                             .Add("notes", Json::ArrayOf(advice->notes)));
  }
  return json;
}

}  // namespace estimator
