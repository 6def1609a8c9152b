// PodDisruptionBudgets, which are read only when eviction advice needs them.
#pragma once

#include <cstdint>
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

// From a PodDisruptionBudgetList. One without a selector covers no pod, and is left out.
std::vector<Budget> ReadBudgets(JsonView list);
// The same form, with just those fields.
Json ToJson(const std::vector<Budget>& budgets);

}  // namespace kube
