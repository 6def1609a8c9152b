#include "estimator/packing/estimate.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "estimator/fit/fit.h"
#include "estimator/packing/preferences.h"

namespace estimator {
namespace {

// How the nodes of one kind will be spread over zones is the planner's to decide.
Workload InAnyZone(const NodeModel& model, Workload workload) {
  WarnOfMissingLabels(model, workload);
  DropRulesOfUnknownDomains([](const std::string& key) { return key == kube::kHostnameLabel; }, workload);
  return workload;
}

}  // namespace

Conclusion ConclusionOf(const std::vector<Unplaced>& unplaced) {
  if (unplaced.empty()) return Conclusion::kFits;
  const bool any_refused = std::ranges::count(unplaced, Conclusion::kDoesNotFit, &Unplaced::conclusion) > 0;
  return any_refused ? Conclusion::kDoesNotFit : Conclusion::kUnknown;
}

int64_t PodsOf(const std::vector<Unplaced>& unplaced) {
  int64_t pods = 0;
  for (const Unplaced& one : unplaced) pods += one.count;
  return pods;
}

Conclusion Estimate::conclusion() const { return ConclusionOf(unplaced); }

int64_t Estimate::UnplacedPods() const { return PodsOf(unplaced); }

std::vector<Workload> WorkloadsToPack(const Input& input, std::vector<PassedOver>& passed_over) {
  std::vector<Workload> workloads;
  for (const Workload& workload : input.workloads) {
    if (workload.pod->finished) {
      passed_over.push_back({workload.kind, workload.pod->name, "it has ended"});
    } else if (workload.wanted > 0 && !workload.pod->of_daemon_set) {
      workloads.push_back(workload);
    }
  }
  return workloads;
}

void DropRulesOfUnknownDomains(const std::function<bool(const std::string& key)>& is_known, Workload& workload) {
  const auto is_unknown = [&](const auto& rule) { return !is_known(rule.topology_key); };
  const kube::Constraints& given = *workload.pod->constraints;
  const bool of_terms =
      std::ranges::any_of(given.affinity, is_unknown) || std::ranges::any_of(workload.pod->anti_affinity, is_unknown);
  const bool of_spread = std::ranges::any_of(given.spread, is_unknown);
  if (of_terms) workload.not_evaluated.push_back({.what = Unchecked::kPodTermsBeyondHostname});
  if (of_spread) workload.not_evaluated.push_back({.what = Unchecked::kSpreadBeyondHostname});
  if (!of_terms && !of_spread) return;
  auto constraints = std::make_shared<kube::Constraints>(given);
  auto pod = std::make_shared<kube::Pod>(*workload.pod);
  std::erase_if(constraints->spread, is_unknown);
  std::erase_if(constraints->affinity, is_unknown);
  std::erase_if(pod->anti_affinity, is_unknown);
  pod->constraints = std::move(constraints);
  workload.pod = std::move(pod);
}

void WarnOfMissingLabels(const NodeModel& model, Workload& workload) {
  for (const kube::SpreadRule& rule : workload.pod->constraints->spread) {
    if (model.node().labels.contains(rule.topology_key)) continue;
    workload.warnings.push_back(
        fmt::format("its spread constraint needs the label {} on every node", rule.topology_key));
  }
}

void AddCaveats(const Findings& findings, std::vector<Caveat>& caveats) {
  if (findings.skipped_nodes) {
    caveats.push_back({CaveatCode::kPackingCutShort,
                       "the search was cut short: later pods were tried on the newest nodes only, so fewer may do"});
  }
  if (findings.cut_short) AddCaveat(SearchCutShort(), caveats);
  if (findings.guessed) AddCaveat(DevicesGuessed(), caveats);
}

void AddCaveatIfFarAbove(int64_t nodes, const Bound& bound, std::vector<Caveat>& caveats) {
  if (nodes <= bound.nodes + std::max<int64_t>(bound.nodes / 4, 1)) return;
  caveats.push_back(
      {CaveatCode::kFarAboveBound,
       fmt::format("the count of {} is far above the lower bound of {}: either the pods' shapes and rules "
                   "force that, or a better packing exists",
                   nodes, bound.nodes)});
}

void SortByName(std::vector<PassedOver>& objects) {
  std::ranges::sort(objects, {}, [](const PassedOver& one) { return std::tie(one.kind, one.name, one.reason); });
}

Estimate EstimateNodes(NodeTemplate node, const Input& input, const Progress& progress) {
  Estimate estimate{KindOf(std::move(node), input)};
  const NodeModel& model = *estimate.model;
  estimate.passed_over.insert(estimate.passed_over.end(), input.passed_over.begin(), input.passed_over.end());
  std::vector<Workload> workloads = WorkloadsToPack(input, estimate.passed_over);
  SortByName(estimate.passed_over);
  for (Workload& workload : workloads) workload = InAnyZone(model, OnNode(model, std::move(workload)));
  std::vector<Item>& items = estimate.items = ItemsOf(std::move(workloads));

  const Ground ground({estimate.AsSite()}, items);
  const auto [packing, without_preferences] = PackWithPreferences(ground, items, progress);
  NoteNodes(packing.board, 0, estimate);
  estimate.nodes_without_preferences = without_preferences;
  estimate.bound = LowerBound(model, estimate.empty, LoadsOn(packing.board, 0));
  AddCaveats(packing.findings, estimate.caveats);
  AddCaveatIfFarAbove(without_preferences.value_or(estimate.nodes), estimate.bound, estimate.caveats);
  for (size_t i = 0; i < items.size(); ++i) {
    Workload& workload = items[i].workload;
    const int64_t left = packing.board.Left(i);
    NoteUndecided(model, estimate.empty, nullptr, workload);
    estimate.placed += workload.wanted - left;
    estimate.relaxations += StepsOfRelaxation(items[i]);
    if (left > 0) estimate.unplaced.push_back(WhyUnplaced(estimate, workload, left));
  }
  return estimate;
}

void Rank(std::vector<Estimate>& estimates) {
  std::ranges::stable_sort(estimates, {}, [](const Estimate& one) {
    return std::tuple(one.conclusion() == Conclusion::kDoesNotFit, one.UnplacedPods(), one.relaxations,
                      one.Cost().value_or(INFINITY), one.nodes, one.name);
  });
}

}  // namespace estimator
