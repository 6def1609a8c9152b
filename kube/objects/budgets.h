// PodDisruptionBudgets. The agent reads them only when eviction advice needs them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kube/objects/api_resource.h"
#include "kube/objects/selector.h"

namespace kube {

inline constexpr Resource kBudgets{"policy", "v1", "poddisruptionbudgets"};

struct Budget {
  std::string name;
  Selector pods;
  int64_t disruptions_allowed = 0;
};

// Nothing for one without a selector, which covers no pod.
std::optional<Budget> ReadBudget(JsonView object);
// From a PodDisruptionBudgetList, those that have a selector.
std::vector<Budget> ReadBudgets(JsonView list);
// The same form, with just those fields.
Json ToJson(const std::vector<Budget>& budgets);

}  // namespace kube
