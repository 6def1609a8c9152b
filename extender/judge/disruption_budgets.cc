#include "extender/judge/disruption_budgets.h"

#include <optional>
#include <stdexcept>
#include <utility>

#include "base/format/json.h"

namespace extender {

void DisruptionBudgets::Set(const std::string& name_space, const std::string& name, JsonView object) {
  std::optional<kube::Budget> budget;
  try {
    if (object.Exists()) budget = kube::ReadBudget(object);
  } catch (const std::runtime_error&) {
    budget = kube::Budget{.name = name};
  }
  auto& of_namespace = by_namespace_[name_space];
  of_namespace.erase(name);
  if (budget) of_namespace.emplace(name, std::move(*budget));
  if (of_namespace.empty()) by_namespace_.erase(name_space);
}

std::vector<DisruptionBudgets::Breach> DisruptionBudgets::BrokenBy(std::span<const kube::Pod* const> victims) const {
  std::map<const kube::Budget*, Breach> covering;
  for (const kube::Pod* victim : victims) {
    const auto of_namespace = by_namespace_.find(victim->name_space);
    if (of_namespace == by_namespace_.end()) continue;
    for (const auto& [name, budget] : of_namespace->second) {
      if (!kube::Matches(budget.pods, victim->labels)) continue;
      Breach& breach =
          covering.try_emplace(&budget, Breach{.name_space = victim->name_space, .pods = budget.pods}).first->second;
      (std::ssize(breach.allowed) < budget.disruptions_allowed ? breach.allowed : breach.beyond).push_back(victim);
    }
  }
  std::vector<Breach> broken;
  for (auto& [budget, breach] : covering) {
    if (!breach.beyond.empty()) broken.push_back(std::move(breach));
  }
  return broken;
}

}  // namespace extender
