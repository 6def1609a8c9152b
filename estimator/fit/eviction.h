// Which pods would have to go for another to fit. It only advises.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "estimator/judge/verdict.h"
#include "kube/objects/budgets.h"

namespace estimator {

struct Victim {
  std::shared_ptr<const kube::Pod> pod;
  // Those that cover it; nothing if they could not be read.
  std::optional<std::vector<kube::Budget>> budgets;
};

struct EvictionAdvice {
  int64_t priority = 0;
  std::vector<Victim> victims;  // Empty if no way was found.
  bool proven = false;          // That no fewer would do, or that none would.
  std::vector<std::string> notes;
};

// Spares static, mirror, DaemonSet, critical and terminating pods, and any whose priority is not below `priority`.
// The pod has been simulated to fit without the victims.
EvictionAdvice AdviseEviction(const NodeModel& model, const NodeState& state, const Demand& demand, int64_t priority);

// The same where only these residents are still in `state`.
EvictionAdvice AdviseEviction(const NodeModel& model, const NodeState& state, const Demand& demand, int64_t priority,
                              std::vector<const Resident*> candidates);

// One namespace's budgets. Fails if they cannot be read.
using BudgetReader = std::function<std::vector<kube::Budget>(const std::string& name_space)>;

void AddBudgets(const BudgetReader& read, EvictionAdvice& advice);

}  // namespace estimator
