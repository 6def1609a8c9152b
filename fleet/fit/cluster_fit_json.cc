#include "fleet/fit/cluster_fit_json.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/parallel.h"
#include "estimator/fit/fit_json.h"

namespace fleet {
namespace {

using estimator::Conclusion;

Json NodeNamesJson(const ClusterFit& fit, const std::vector<size_t>& nodes) {
  return Json::ArrayOf(nodes, [&](size_t node) { return fit.nodes[node].name; });
}

Json NearestMissesJson(const ClusterFit& fit, size_t workload) {
  return Json::ArrayOf(fit.NearestMisses(workload), [&](size_t node) {
    const Prospect& prospect = fit.fits[node].prospects[workload];
    return Json::Object()
        .Add("node", fit.nodes[node].name)
        .Add("details", prospect.details)
        .Add("wouldFitAs", Json::ArrayOf(prospect.would_fit_as));
  });
}

Json PlacedWorkloadJson(const ClusterFit& fit, size_t position) {
  const estimator::Workload& workload = fit.input.workloads[position];
  const WorkloadPlacement& placement = fit.placement.workloads[position];
  const auto placed_json = [&](const auto& entry) {
    Json json = Json::Object().Add("node", fit.nodes[entry.first].name).Add("replicas", entry.second);
    if (const auto found = placement.shortcomings.find(entry.first); found != placement.shortcomings.end())
      json.AddIfAny("notPinnedBecause", found->second.not_pinned)
          .AddIfAny("notAlignedBecause", found->second.not_aligned);
    return json;
  };
  const auto refusal_json = [&](const auto& entry) {
    return Json::Object().Add("reason", entry.first).Add("nodes", NodeNamesJson(fit, entry.second));
  };
  const auto all_are = [&](std::string estimator::Shortcomings::* why_not) {
    const auto is_so = [&](const auto& entry) { return (entry.second.*why_not).empty(); };
    return placement.placed > 0 ? Json(std::ranges::all_of(placement.shortcomings, is_so)) : Json();
  };
  const bool has_suggestion = fit.suggestion && fit.suggestion->workload == position;
  return Json::Object()
      .Add("kind", workload.kind)
      .Add("namespace", workload.pod->name_space)
      .Add("name", workload.pod->name)
      .Add("wanted", placement.wanted)
      .Add("placed", placement.placed)
      .Add("conclusion", NameOf(placement.conclusion()))
      .Add("fittingNodes", NodeNamesJson(fit, fit.NodesWhere(position, Conclusion::kFits)))
      .Add("placements", Json::ArrayOf(placement.replicas, placed_json))
      .Add("refusals", Json::ArrayOf(placement.refused, refusal_json))
      .Add("undecidedNodes", NodeNamesJson(fit, placement.may_fit))
      .Add("nearestMisses", NearestMissesJson(fit, position))
      .AddIfAny("suggestion",
                has_suggestion && fit.suggestion->pod ? estimator::SizeJson(*fit.suggestion->pod) : Json())
      .AddIfAny("suggestionCutShort", has_suggestion && fit.suggestion->cut_short ? Json(true) : Json())
      .Add("pinned", all_are(&estimator::Shortcomings::not_pinned))
      .Add("aligned", all_are(&estimator::Shortcomings::not_aligned));
}

Json NotAdmittedAgainJson(const ClusterFit& fit) {
  Json pods = Json::Array();
  for (size_t node = 0; node < fit.nodes.size(); ++node) {
    for (const std::string& pod : fit.fits[node].not_admitted_again)
      pods.Push(Json::Object().Add("node", fit.nodes[node].name).Add("pod", pod));
  }
  return pods;
}

// It has the members that a program reads of any answer, with null for each figure.
Json UnknownAnswerJson(const Outline& node) {
  const std::vector<estimator::Caveat> caveats = {{estimator::CaveatCode::kNodeUnknown, node.unknown.Text()}};
  Json json = Json::Object()
                  .Add("node", node.name)
                  .Add("unknown", node.unknown.Text())
                  .Add("ageSeconds", Json())
                  .Add("fits", false)
                  .Add("conclusion", NameOf(Conclusion::kUnknown))
                  .Add("kubeletReason", "")
                  .Add("kubeletMessage", "")
                  .Add("replicas", Json())
                  .Add("replicasExact", false)
                  .Add("replicasLimitedBy", "")
                  .Add("caveats", CaveatTextsJson(caveats))
                  .Add("caveatCodes", CaveatCodesJson(caveats));
  for (const char* list : {"schedulerReasons", "containers", "workloads", "passedOver"}) json.Add(list, Json::Array());
  return json;
}

}  // namespace

Json SummaryJson(const ClusterFit& fit) {
  Json workloads = Json::Array();
  for (size_t i = 0; i < fit.input.workloads.size(); ++i) workloads.Push(PlacedWorkloadJson(fit, i));
  Json json =
      Json::Object().Add("fits", fit.conclusion() == Conclusion::kFits).Add("conclusion", NameOf(fit.conclusion()));
  AddCaveats(fit.caveats, fit.input.passed_over, json);
  json.Add("notes", Json::ArrayOf(fit.notes))
      .Add("workloads", std::move(workloads))
      .Add("passedOver", Json::ArrayOf(fit.input.passed_over, [](const auto& object) { return ToJson(object); }));
  if (fit.readmits) json.Add("notAdmittedAgain", NotAdmittedAgainJson(fit));
  if (const auto& eviction = fit.eviction) {
    json.Add("eviction", ToJson(eviction->advice)
                             .Add("node", eviction->node ? Json(fit.nodes[*eviction->node].name) : Json())
                             .Add("workload", eviction->workload));
  }
  return json;
}

void WriteJson(const ClusterFit& fit, WallTime now, const std::function<void(const std::string&)>& write) {
  std::vector<size_t> nodes;
  for (size_t node = 0; node < fit.nodes.size(); ++node) {
    if (fit.nodes[node].selected) nodes.push_back(node);
  }
  std::ranges::stable_sort(nodes, {}, [&](size_t node) {
    const NodeFit& one = fit.fits[node];
    const bool takes_any = std::ranges::count(one.prospects, Conclusion::kFits, &Prospect::conclusion) > 0;
    return std::tuple(!one.answer, !one.answer || !one.answer->fits(), !takes_any);
  });

  std::string head = SummaryJson(fit).View().DumpIndented();
  head.erase(head.rfind("\n}"));
  write(head + ",\n  \"answers\": [");
  constexpr size_t kBatch = 128;
  for (size_t first = 0; first < nodes.size(); first += kBatch) {
    std::vector<std::string> lines(std::min(kBatch, nodes.size() - first));
    ForEachInParallel(lines.size(), [&](size_t i) {
      const size_t node = nodes[first + i];
      const auto& answer = fit.fits[node].answer;
      lines[i] = (first + i == 0 ? "\n    " : ",\n    ") +
                 (answer ? ToJson(*answer, now) : UnknownAnswerJson(fit.nodes[node])).View().DumpOnOneLine();
    });
    for (const std::string& line : lines) write(line);
  }
  write("\n  ]\n}\n");
}

}  // namespace fleet
