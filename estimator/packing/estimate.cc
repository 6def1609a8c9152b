#include "estimator/packing/estimate.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "estimator/fit/fit.h"
#include "estimator/fit/unchecked.h"
#include "estimator/node/caveats.h"
#include "estimator/packing/preferences.h"

namespace estimator {
namespace {

struct WorkloadsByKind {
  std::vector<Workload> daemon_sets;
  std::vector<Workload> others;
};

// A DaemonSet's exported pod stands for the DaemonSet.
std::string NameOnNodes(const Workload& daemon_set) {
  return daemon_set.pod->name_space + "/" +
         (daemon_set.kind == "Pod" ? DaemonSetName(*daemon_set.pod) : daemon_set.pod->name);
}

// How the nodes will be spread over zones is the planner's to decide, so what depends on that is left out.
Workload InAnyZone(const NodeModel& model, Workload workload) {
  const auto is_wider = [](const kube::PodTerm& term) { return term.topology_key != kube::kHostnameLabel; };
  const kube::Constraints& given = *workload.pod->constraints;
  const bool wider =
      std::ranges::any_of(given.affinity, is_wider) || std::ranges::any_of(workload.pod->anti_affinity, is_wider);
  if (!wider && given.spread.empty()) return workload;
  if (wider) workload.not_evaluated.push_back({.what = Unchecked::kPodTermsBeyondHostname});
  for (const kube::SpreadRule& rule : given.spread) {
    if (model.node().labels.contains(rule.topology_key)) continue;
    workload.warnings.push_back(
        fmt::format("its spread constraint needs the label {} on every node", rule.topology_key));
  }
  auto constraints = std::make_shared<kube::Constraints>(given);
  auto pod = std::make_shared<kube::Pod>(*workload.pod);
  constraints->spread.clear();
  std::erase_if(constraints->affinity, is_wider);
  std::erase_if(pod->anti_affinity, is_wider);
  pod->constraints = std::move(constraints);
  workload.pod = std::move(pod);
  return workload;
}

WorkloadsByKind SortOut(const NodeModel& model, const Input& input, std::vector<PassedOver>& passed_over) {
  WorkloadsByKind sorted;
  for (const Workload& workload : input.workloads) {
    if (workload.pod->finished) {
      passed_over.push_back({workload.kind, workload.pod->name, "it has ended"});
      continue;
    }
    if (workload.wanted <= 0) continue;
    std::vector<Workload>& list = workload.pod->of_daemon_set ? sorted.daemon_sets : sorted.others;
    list.push_back(InAnyZone(model, OnNode(model, workload)));
  }
  return sorted;
}

// The input's version of a DaemonSet replaces the template's. No pod can name a node that does not exist yet, and no
// node's name has a capital letter.
std::shared_ptr<const NodeModel> AnyNewNode(NodeTemplate node, const Input& input) {
  std::set<std::string> replaced;
  for (const Workload& workload : input.workloads) {
    if (workload.pod->of_daemon_set) replaced.insert(NameOnNodes(workload));
  }
  std::erase_if(node.pods, [&](const auto& pod) { return replaced.contains(pod->FullName()); });
  node.spec.name += "-N";
  node.spec.labels[kube::kHostnameLabel] = node.spec.name;
  return MakeModel(Imagine(std::move(node)));
}

Unplaced WhyUnplaced(const NodeModel& model, const NodeState& empty, const Item& item, int64_t count) {
  Effort effort(kEffortForOnePod);
  const Verdict verdict = Judge(model, empty, item.demand, effort);
  Unplaced unplaced{item.workload, count, Summary(verdict), verdict.rejection ? verdict.rejection->reason : ""};
  if (verdict.conclusion() == Conclusion::kUnknown) unplaced.conclusion = Conclusion::kUnknown;
  if (verdict.fits() || (!verdict.obstacles.empty() && verdict.obstacles.front().filter == Filter::kInterPodAffinity &&
                         item.IsFollower())) {
    unplaced.reason =
        "node(s) didn't match pod affinity rules: no node of the plan has both room and a pod that it must be near";
  }
  if (!verdict.obstacles.empty() || !verdict.rejection) return unplaced;
  for (const NumaRow& row : Explain(model, empty, {}, item.demand, verdict).table) {
    const auto text = [&](int64_t amount) { return AmountText(row.resource, amount); };
    if (const int64_t most = std::ranges::max(row.free); most < row.wanted)
      unplaced.reason += fmt::format("; it wants {} {}, and no NUMA node has more than {}", row.resource,
                                     text(row.wanted), text(most));
  }
  return unplaced;
}

// Returns the node with them on it.
NodeState PlaceDaemonSets(std::vector<Workload> workloads, Estimate& estimate) {
  const NodeModel& model = *estimate.model;
  NodeState state = model.state;
  std::set<std::string> seen;
  for (Item& item : ItemsOf(model, std::move(workloads))) {
    const Workload& workload = item.workload;
    const std::vector<Obstacle> obstacles = Obstacles(model, state, item.demand);
    const auto unselected = std::ranges::find_if(obstacles, [](const Obstacle& obstacle) {
      return obstacle.filter == Filter::kTaintToleration || obstacle.filter == Filter::kNodeAffinity ||
             obstacle.filter == Filter::kNodeName;
    });
    Effort effort(kEffortForOnePod);
    if (unselected != obstacles.end()) {
      estimate.passed_over.push_back(
          {workload.kind, workload.pod->name, "it does not run on such nodes: " + ToString(*unselected)});
    } else if (!seen.insert(NameOnNodes(workload)).second) {
      estimate.passed_over.push_back(
          {workload.kind, workload.pod->name, "counted with DaemonSet " + NameOnNodes(workload)});
    } else if (Placer(model, state, item.demand).Place(effort)) {
      estimate.daemon_sets.push_back(std::move(item));
    } else {
      estimate.unplaced.push_back(WhyUnplaced(model, state, item, 1));
    }
    if (effort.exhausted()) AddCaveat(SearchCutShort(), estimate.caveats);
  }
  return state;
}

// The packing has settled affinity on the hostname, which one node alone could not.
void NoteUndecided(const NodeModel& model, const NodeState& empty, Item& item) {
  const std::vector<kube::PodTerm>& terms = item.demand.constraints->affinity;
  const bool settled = std::ranges::all_of(terms, [](const kube::PodTerm& term) {
    return term.topology_key == kube::kHostnameLabel && (!term.namespace_selector || term.namespace_selector->empty());
  });
  for (NotEvaluated& one : UncheckedOnNode(model, empty, item.demand)) {
    if (!settled || one.what != Unchecked::kPodAffinity) item.workload.not_evaluated.push_back(std::move(one));
  }
}

void AddCaveats(const Packing& packing, std::vector<Caveat>& caveats) {
  if (packing.skipped_nodes) {
    caveats.push_back({CaveatCode::kPackingCutShort,
                       "the search was cut short: later pods were tried on the newest nodes only, so fewer may do"});
  }
  if (packing.cut_short) AddCaveat(SearchCutShort(), caveats);
  if (packing.guessed) AddCaveat(DevicesGuessed(), caveats);
}

std::vector<PlannedNodes> PlanOf(const NodeModel& model, std::span<const Item> items, Packing packing) {
  const std::vector<const Item*> fillers = Fillers(items, packing.placed);
  std::vector<PlannedNodes> plan;
  int64_t next_number = 1;
  for (NodeGroup& group : packing.groups) {
    Usage usage = UsageOf(model, group.state, fillers);
    plan.push_back(
        {.first = next_number, .count = group.count, .pods = std::move(group.pods), .usage = std::move(usage)});
    next_number += group.count;
  }
  return plan;
}

}  // namespace

Conclusion Estimate::conclusion() const {
  if (unplaced.empty()) return Conclusion::kFits;
  const bool any_refused = std::ranges::count(unplaced, Conclusion::kDoesNotFit, &Unplaced::conclusion) > 0;
  return any_refused ? Conclusion::kDoesNotFit : Conclusion::kUnknown;
}

int64_t Estimate::UnplacedPods() const {
  int64_t pods = 0;
  for (const Unplaced& one : unplaced) pods += one.count;
  return pods;
}

std::optional<double> Estimate::Cost() const {
  if (!price) return std::nullopt;
  // Rounded to millionths, so that three nodes at 0.1 cost 0.3.
  return std::round(*price * static_cast<double>(nodes) * 1e6) / 1e6;
}

Estimate EstimateNodes(NodeTemplate node, const Input& input, const Progress& progress) {
  Estimate estimate{
      .name = node.spec.name, .read_at = node.read_at, .price = node.price, .passed_over = input.passed_over};
  estimate.model = AnyNewNode(std::move(node), input);
  const NodeModel& model = *estimate.model;
  estimate.caveats = model.caveats;
  WorkloadsByKind workloads = SortOut(model, input, estimate.passed_over);
  const NodeState empty = PlaceDaemonSets(std::move(workloads.daemon_sets), estimate);

  estimate.items = ItemsOf(model, std::move(workloads.others));
  std::vector<Item>& items = estimate.items;
  auto [packing, without_preferences] = PackWithPreferences(model, empty, items, progress);
  estimate.nodes_without_preferences = without_preferences;
  estimate.bound = LowerBound(model, empty, items, packing.placed);
  AddCaveats(packing, estimate.caveats);
  for (Item& item : estimate.daemon_sets) NoteUndecided(model, empty, item);
  for (size_t i = 0; i < items.size(); ++i) {
    NoteUndecided(model, empty, items[i]);
    estimate.placed += packing.placed[i];
    estimate.relaxations += StepsOfRelaxation(items[i]);
    if (const int64_t left = items[i].workload.wanted - packing.placed[i]; left > 0)
      estimate.unplaced.push_back(WhyUnplaced(model, empty, items[i], left));
  }
  estimate.nodes = packing.nodes;
  estimate.plan = PlanOf(model, items, std::move(packing));
  std::ranges::sort(estimate.passed_over, {},
                    [](const PassedOver& one) { return std::tie(one.kind, one.name, one.reason); });
  return estimate;
}

void Rank(std::vector<Estimate>& estimates) {
  std::ranges::stable_sort(estimates, {}, [](const Estimate& one) {
    return std::tuple(one.conclusion() == Conclusion::kDoesNotFit, one.UnplacedPods(), one.relaxations,
                      one.Cost().value_or(INFINITY), one.nodes, one.name);
  });
}

}  // namespace estimator
