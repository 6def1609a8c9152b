#include "fleet/fit/cluster_eviction.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/parallel.h"

namespace fleet {
namespace {

using estimator::EvictionAdvice;

// No eviction moves these, so the search is spared.
bool IsRuledOutByNode(const estimator::Verdict& verdict) {
  using estimator::Filter;
  return std::ranges::any_of(verdict.obstacles, [](const estimator::Obstacle& obstacle) {
    return obstacle.filter == Filter::kNodeUnschedulable || obstacle.filter == Filter::kNodeName ||
           obstacle.filter == Filter::kTaintToleration || obstacle.filter == Filter::kNodeAffinity;
  });
}

EvictionAdvice AdviseOnNode(const Member& member, const Outline& outline, const Impasse& impasse, size_t node,
                            int64_t priority) {
  if (!member.known()) return {};
  const estimator::NodeModel& model = *member.model;
  estimator::NodeState state = model.state;
  for (const size_t workload : impasse.committed[node]) {
    // The kubelet's half reads nothing of `elsewhere`, but Commit counts replicas only with one.
    const estimator::Demand earlier = DemandOf(model, *outline.pods[workload], &impasse.elsewhere[node]);
    estimator::Effort effort(estimator::kEffortForOnePod);
    estimator::Verdict verdict = JudgeAsKubelet(model, state, earlier, effort);
    if (!verdict.admitted()) return {};  // Its file has changed since.
    Commit(earlier, verdict, state);
  }
  const estimator::Demand demand = DemandOf(model, *outline.pods[impasse.workload], &impasse.elsewhere[node]);
  estimator::Effort effort(estimator::kEffortForOnePod);
  if (IsRuledOutByNode(Judge(model, state, demand, effort))) return {.proven = true};
  return AdviseEviction(model, state, demand, priority);
}

std::pair<size_t, int64_t> CostOf(const EvictionAdvice& advice) {
  int64_t highest = INT64_MIN;
  for (const estimator::Victim& victim : advice.victims) highest = std::max(highest, victim.pod->priority.value_or(0));
  return {advice.victims.size(), highest};
}

}  // namespace

ClusterEviction AdviseOnCluster(const Fleet& fleet, const ClusterFit& fit, std::optional<int64_t> priority) {
  const Impasse& impasse = *fit.placement.impasse;
  const WorkloadPlacement& placement = fit.placement.workloads[impasse.workload];
  const int64_t own_priority = PriorityForEviction(fit.input.workloads[impasse.workload], {.priority = priority});
  std::vector<size_t> nodes;
  for (const auto& [reason, refusing] : placement.refused) nodes.insert(nodes.end(), refusing.begin(), refusing.end());
  std::ranges::sort(nodes);
  std::vector<EvictionAdvice> advice(nodes.size());
  ForEachInParallel(nodes.size(), [&](size_t i) {
    const Outline& outline = fit.nodes[nodes[i]];
    // An unknown node is among them only if a filter has ruled it out, and no advice could be simulated there.
    advice[i].proven = true;
    if (outline.is_candidate())
      advice[i] = AdviseOnNode(fleet.Load(outline.position), outline, impasse, nodes[i], own_priority);
  });

  ClusterEviction best{.workload = impasse.workload};
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (advice[i].victims.empty() || (best.node && CostOf(advice[i]) >= CostOf(best.advice))) continue;
    best.node = nodes[i];
    best.advice = advice[i];
  }
  best.advice.priority = own_priority;
  // Less than one pod cannot leave.
  best.advice.proven = best.advice.victims.size() == 1 ||
                       (placement.may_fit.empty() && std::ranges::all_of(advice, &EvictionAdvice::proven));
  if (!best.node && std::ranges::any_of(fit.nodes, &Outline::is_candidate))
    best.advice.notes.push_back(
        fmt::format("the pod's priority is {}, and only pods of a lower priority may be evicted for it", own_priority));
  return best;
}

}  // namespace fleet
