#include "estimator/fit/eviction.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/error.h"
#include "estimator/fit/victim_search.h"

namespace estimator {
namespace {

bool MayBeEvicted(const Resident& resident, int64_t priority) {
  const kube::Pod* pod = resident.pod.get();
  if (pod == nullptr || pod->Critical() || pod->of_daemon_set || pod->terminating) return false;
  return pod->priority.value_or(0) < priority;
}

// Adds it to each victim that it covers, and says how many those are.
int64_t Attach(const kube::Budget& budget, const std::vector<Victim*>& victims) {
  int64_t covered = 0;
  for (Victim* victim : victims) {
    if (!kube::Matches(budget.pods, victim->pod->labels)) continue;
    victim->budgets->push_back(budget);
    ++covered;
  }
  return covered;
}

}  // namespace

EvictionAdvice AdviseEviction(const NodeModel& model, const NodeState& state, const Demand& demand, int64_t priority) {
  std::vector<const Resident*> all;
  all.reserve(model.residents.size());
  for (const Resident& resident : model.residents) all.push_back(&resident);
  return AdviseEviction(model, state, demand, priority, std::move(all));
}

EvictionAdvice AdviseEviction(const NodeModel& model, const NodeState& state, const Demand& demand, int64_t priority,
                              std::vector<const Resident*> candidates) {
  std::erase_if(candidates, [&](const Resident* resident) { return !MayBeEvicted(*resident, priority); });
  EvictionAdvice advice{.priority = priority};
  if (candidates.empty())
    advice.notes.push_back(fmt::format(
        "each running pod has a priority of {} or more, or is never evicted, like a DaemonSet's", priority));
  VictimSet found = FindVictims(model, state, demand, std::move(candidates));
  advice.proven = found.proven;
  std::ranges::sort(found.residents, {}, &Resident::name);
  for (const Resident* resident : found.residents) advice.victims.push_back({.pod = resident->pod});
  return advice;
}

void AddBudgets(const BudgetReader& read, EvictionAdvice& advice) {
  std::map<std::string, std::vector<Victim*>> by_namespace;
  for (Victim& victim : advice.victims) by_namespace[victim.pod->name_space].push_back(&victim);
  for (const auto& [name_space, victims] : by_namespace) {
    std::vector<kube::Budget> budgets;
    try {
      budgets = read(name_space);
    } catch (const std::runtime_error& error) {
      advice.notes.push_back(
          fmt::format("the PodDisruptionBudgets of {} are unknown: {}", name_space, ProblemOf(error).Text()));
      continue;
    }
    for (Victim* victim : victims) victim->budgets.emplace();
    for (const kube::Budget& budget : budgets) {
      const int64_t covered = Attach(budget, victims);
      if (covered <= budget.disruptions_allowed) continue;
      advice.notes.push_back(fmt::format("the PodDisruptionBudget {}/{} allows {} disruptions now, and this takes {}",
                                         name_space, budget.name, budget.disruptions_allowed, covered));
    }
  }
}

}  // namespace estimator
