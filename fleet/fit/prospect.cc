#include "fleet/fit/prospect.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "estimator/fit/explanation_text.h"
#include "estimator/fit/short_reason.h"
#include "estimator/fit/sizing.h"
#include "estimator/node/kubelet_model.h"

namespace fleet {
namespace {

using estimator::Shortage;

double LackingShare(const std::vector<Shortage>& shortages) {
  double sum = 0;
  for (const Shortage& one : shortages)
    sum += static_cast<double>(one.wanted - one.free) / static_cast<double>(one.wanted);
  return sum;
}

// What is short on the NUMA node that comes nearest, and of other resources on the node as a whole.
std::vector<Shortage> NearestShortages(const estimator::Managers& managers, std::vector<Shortage> all) {
  // Under any other policy the pod may be meant to span NUMA nodes, and then no single one tells how near it is.
  const bool short_as_a_whole = std::ranges::any_of(all, [](const Shortage& one) { return !one.numa_node; });
  if (short_as_a_whole && managers.topology.policy != estimator::Policy::kSingleNumaNode)
    std::erase_if(all, [](const Shortage& one) { return one.numa_node.has_value(); });
  std::map<topology::NumaId, std::vector<Shortage>> by_numa;
  for (const Shortage& one : all) {
    if (one.numa_node) by_numa[*one.numa_node].push_back(one);
  }
  const auto nearest =
      std::ranges::min_element(by_numa, {}, [](const auto& entry) { return LackingShare(entry.second); });
  std::vector<Shortage> shortages = nearest == by_numa.end() ? std::vector<Shortage>() : nearest->second;
  for (const Shortage& one : all) {
    if (!one.numa_node && std::ranges::count(shortages, one.resource, &Shortage::resource) == 0)
      shortages.push_back(one);
  }
  return shortages;
}

bool IsAboutResources(const estimator::Obstacle& obstacle) {
  return obstacle.filter == estimator::Filter::kNodeResourcesFit ||
         obstacle.filter == estimator::Filter::kQosAwareNodeResourcesFit;
}

std::string CureOf(const estimator::Verdict& verdict) {
  using estimator::Filter;
  if (verdict.obstacles.size() != 1) return "";
  const estimator::Obstacle& obstacle = verdict.obstacles.front();
  // The kubelet runs some of the filters too, after all else, and names its rejection after them.
  if (!verdict.admitted() && (!verdict.rejection || verdict.rejection->reason != NameOf(obstacle.filter))) return "";
  switch (obstacle.filter) {
    case Filter::kNodeUnschedulable: return "uncordoning the node";
    case Filter::kTaintToleration:
    case Filter::kCustomNodeResourceTaints: return "tolerating " + obstacle.detail;
    case Filter::kNodeAffinity: return "another node selector or node affinity, or labels that match it";
    case Filter::kNodePorts: return "another host port";
    case Filter::kPodTopologySpread: return "a looser spread constraint";
    case Filter::kInterPodAffinity: return "a looser pod affinity or anti-affinity";
    default: return "";
  }
}

void AddRefusal(const estimator::NodeModel& model, const estimator::WorkloadFit& fit, Prospect& prospect) {
  const estimator::Verdict& verdict = fit.verdict;
  prospect.reason = ShortReason(model, verdict, fit.explanation->table);
  prospect.would_fit_as = estimator::SuggestionLines(*fit.workload.pod, fit.suggestion);
  if (fit.suggestion) prospect.change_needed = estimator::SizeDistance(*fit.workload.pod, *fit.suggestion);
  prospect.cure = CureOf(verdict);
  const std::vector<Shortage> shortages = NearestShortages(model.managers, fit.explanation->shortages);
  if (!shortages.empty() && std::ranges::all_of(verdict.obstacles, IsAboutResources)) {
    prospect.distance = LackingShare(shortages);
    prospect.details =
        fmt::format("short of {}", fmt::join(estimator::ShortageLines({.shortages = shortages}), "; of "));
  } else if (!verdict.obstacles.empty()) {
    prospect.details = verdict.obstacles.front().detail;
  } else if (verdict.rejection) {
    prospect.details = verdict.rejection->message;
  }
}

}  // namespace

Prospect ProspectOf(const estimator::NodeModel& model, const estimator::WorkloadFit& fit) {
  Prospect prospect{
      .conclusion = fit.conclusion(), .not_evaluated = fit.workload.not_evaluated, .warnings = fit.workload.warnings};
  if (!fit.fits()) {
    AddRefusal(model, fit, prospect);
    return prospect;
  }
  prospect.replicas = fit.replicas;
  prospect.replicas_exact = !fit.replicas_cut_short && !fit.replicas_uncertain;
  prospect.cpus = fit.verdict.admission.held.cpus;
  for (const estimator::PinnedMemory& block : fit.verdict.admission.held.memory) {
    for (const topology::NumaId id : IdsOf(model.managers, block.nodes)) prospect.memory_nodes.Insert(id);
  }
  for (const estimator::ContainerAllocation& given : fit.verdict.admission.containers) {
    for (const topology::NumaId id : IdsOf(model.managers, given.devices)) prospect.device_nodes.Insert(id);
    prospect.devices_at_random = prospect.devices_at_random || given.devices_at_random;
  }
  return prospect;
}

}  // namespace fleet
