#include "estimator/fit/fit_json.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "estimator/node/kubelet_model.h"

namespace estimator {
namespace {

Json NumaIdsJson(const Managers& managers, Mask mask) {
  return Json::ArrayOf(IdsOf(managers, mask), topology::Number<topology::NumaId>);
}

// None unless the kubelet admits the pod: an empty `cpus` would mean the shared pool.
Json ContainersJson(const Managers& managers, const WorkloadFit& fit) {
  Json list = Json::Array();
  if (!fit.verdict.admitted()) return list;
  for (size_t i = 0; i < fit.workload.pod->containers.size(); ++i) {
    const kube::Container& container = fit.workload.pod->containers[i];
    const ContainerAllocation& allocation = fit.verdict.admission.containers[i];
    list.Push(Json::Object()
                  .Add("name", container.name)
                  .Add("role", kube::ToString(container.role))
                  .Add("cpus", allocation.cpus.ToString())
                  .AddIfAny("sharesPodPool", allocation.shares_pool ? Json(true) : Json())
                  .Add("memoryNodes", NumaIdsJson(managers, allocation.memory))
                  .Add("deviceNodes", NumaIdsJson(managers, allocation.devices))
                  .AddIfAny("devicesPickedAtRandom", allocation.devices_at_random ? Json(true) : Json())
                  .Add("alignedTo", NumaIdsJson(managers, allocation.aligned_to)));
  }
  return list;
}

Json ObstacleJson(const Obstacle& obstacle) {
  return Json::Object()
      .Add("filter", NameOf(obstacle.filter))
      .Add("message", obstacle.message)
      .AddIfAny("detail", obstacle.detail);
}

// Each workload has these members, and the answer has them again of its headline.
void AddVerdict(const Managers& managers, const WorkloadFit& fit, Json& json) {
  const Rejection rejection = fit.verdict.rejection.value_or(Rejection());
  json.Add("conclusion", NameOf(fit.conclusion()))
      .Add("kubeletReason", rejection.reason)
      .Add("kubeletMessage", rejection.message)
      .Add("schedulerReasons", Json::ArrayOf(fit.verdict.obstacles, ObstacleJson))
      .Add("containers", ContainersJson(managers, fit))
      .Add("replicas", fit.replicas)
      .Add("replicasExact", !fit.replicas_cut_short && !fit.replicas_uncertain)
      .Add("replicasLimitedBy", fit.limited_by);
}

Json ShortageJson(const Shortage& shortage) {
  const auto amount = [&](int64_t value) { return AmountJson(shortage.resource, value); };
  const auto holder_json = [&](const HeldAmount& held) {
    return Json::Object().Add("pod", held.pod).Add("amount", amount(held.amount));
  };
  return Json::Object()
      .Add("resource", shortage.resource)
      .Add("numaNode", shortage.numa_node ? Json(Number(*shortage.numa_node)) : Json())
      .Add("wanted", amount(shortage.wanted))
      .Add("free", amount(shortage.free))
      .Add("short", amount(shortage.wanted - shortage.free))
      .Add("heldBy", Json::ArrayOf(shortage.holders, holder_json))
      .Add("moreHolders", shortage.more_holders);
}

Json FreeByNumaJson(const Managers& managers, const std::vector<NumaRow>& table) {
  Json nodes = Json::Array();
  if (table.empty()) return nodes;
  for (size_t node = 0; node < managers.nodes(); ++node) {
    Json free = Json::Object();
    for (const NumaRow& row : table) free.Add(row.resource, AmountJson(row.resource, row.free[node]));
    nodes.Push(Json::Object().Add("id", Number(managers.numa_ids[node])).Add("free", std::move(free)));
  }
  return nodes;
}

Json ExplanationJson(const Managers& managers, const Explanation& explanation) {
  Json wanted = Json::Object();
  for (const NumaRow& row : explanation.table) wanted.Add(row.resource, AmountJson(row.resource, row.wanted));
  return Json::Object()
      .AddIfAny("container", explanation.container)
      .Add("wanted", std::move(wanted))
      .Add("numaNodes", FreeByNumaJson(managers, explanation.table))
      .Add("shortages", Json::ArrayOf(explanation.shortages, ShortageJson))
      .Add("notes", Json::ArrayOf(explanation.notes));
}

void AddShortcomings(const WorkloadFit& fit, Json& json) {
  const Shortcomings& found = fit.shortcomings;
  json.Add("pinned", fit.placed > 0 ? Json(found.not_pinned.empty()) : Json())
      .AddIfAny("notPinnedBecause", found.not_pinned)
      .Add("aligned", fit.placed > 0 ? Json(found.not_aligned.empty()) : Json())
      .AddIfAny("notAlignedBecause", found.not_aligned);
}

Json RelaxationJson(const Relaxation& relaxation) {
  const auto preference_json = [](const Preference& preference) { return ToJson(preference); };
  const auto taint_json = [](const kube::Taint& taint) { return kube::ToJson(taint); };
  return Json::Object()
      .Add("unmetPreferences", Json::ArrayOf(relaxation.unmet, preference_json))
      .Add("matchedRequiredTerm", relaxation.required_term ? Json(*relaxation.required_term) : Json())
      .Add("toleratedTaints", Json::ArrayOf(relaxation.tolerated, taint_json));
}

Json WorkloadJson(const Managers& managers, const WorkloadFit& fit) {
  const kube::Pod& pod = *fit.workload.pod;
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
  if (fit.nearest) json.Add("nearestFit", SizeJson(*fit.nearest));
  if (fit.nearest_cut_short) json.Add("nearestFitCutShort", true);
  if (fit.suggestion) json.Add("suggestion", SizeJson(*fit.suggestion));
  if (fit.suggestion_cut_short) json.Add("suggestionCutShort", true);
  AddShortcomings(fit, json);
  json.Add("relaxation", RelaxationJson(fit.relaxation))
      .Add("notEvaluated", Json::ArrayOf(TextsOf(fit.workload.not_evaluated)))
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

Json SizeJson(const kube::Pod& pod) {
  const auto container_json = [](const kube::Container& container) {
    return Json::Object().Add("name", container.name).Add("requests", kube::ToJson(container.resources.requests));
  };
  return Json::Object()
      .Add("requests", kube::ToJson(kube::EffectiveRequests(pod)))
      .Add("containers", Json::ArrayOf(pod.containers, container_json));
}

Json CaveatTextsJson(const std::vector<Caveat>& caveats) { return Json::ArrayOf(caveats, &Caveat::text); }

Json CaveatCodesJson(const std::vector<Caveat>& caveats) {
  return Json::ArrayOf(caveats, [](const Caveat& caveat) { return NameOf(caveat.code); });
}

Json ToJson(const Preference& preference) {
  return Json::Object()
      .Add("kind", NameOf(preference.kind))
      .Add("index", preference.index)
      .Add("weight", preference.weight)
      .Add("term", preference.term);
}

Json ToJson(const EvictionAdvice& advice) {
  return Json::Object()
      .Add("priority", advice.priority)
      .Add("possible", !advice.victims.empty())
      .Add("proven", advice.proven)
      .Add("pods", Json::ArrayOf(advice.victims, VictimJson))
      .Add("notes", Json::ArrayOf(advice.notes));
}

void AddCaveats(std::vector<Caveat> caveats, const std::vector<PassedOver>& passed_over, Json& json) {
  std::vector<Caveat> all;
  for (const PassedOver& object : passed_over) {
    if (object.makes_pods)
      all.push_back(
          {CaveatCode::kNotCounted, fmt::format("{} {} is not counted: {}", object.kind, object.name, object.reason)});
  }
  std::ranges::move(caveats, std::back_inserter(all));
  json.Add("caveats", CaveatTextsJson(all)).Add("caveatCodes", CaveatCodesJson(all));
}

Json ToJson(const PassedOver& object) {
  return Json::Object().Add("kind", object.kind).Add("name", object.name).Add("reason", object.reason);
}

std::optional<double> AgeInSeconds(std::optional<WallTime> read_at, WallTime now) {
  if (!read_at) return std::nullopt;
  const std::chrono::duration<double, std::milli> age = now - *read_at;
  return std::max(0.0, std::round(age.count()) / 1000);
}

Json ToJson(const FitAnswer& answer, WallTime now) {
  const NodeModel& model = *answer.model;
  const auto workload_json = [&](const WorkloadFit& fit) { return WorkloadJson(model.managers, fit); };
  const auto passed_over_json = [](const PassedOver& object) { return ToJson(object); };
  const std::optional<double> age = AgeInSeconds(ReadAt(model.snapshot), now);
  Json json =
      Json::Object().Add("node", model.name()).Add("ageSeconds", age ? Json(*age) : Json()).Add("fits", answer.fits());
  AddVerdict(model.managers, answer.workloads[answer.headline], json);
  AddCaveats(answer.caveats, answer.passed_over, json);
  json.Add("workloads", Json::ArrayOf(answer.workloads, workload_json))
      .Add("passedOver", Json::ArrayOf(answer.passed_over, passed_over_json));
  if (answer.not_admitted_again) json.Add("notAdmittedAgain", Json::ArrayOf(*answer.not_admitted_again));
  if (answer.eviction) json.Add("eviction", ToJson(*answer.eviction));
  return json;
}

}  // namespace estimator
