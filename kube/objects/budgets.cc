#include "kube/objects/budgets.h"

#include <utility>

#include "base/format/json.h"

namespace kube {

std::optional<Budget> ReadBudget(JsonView object) {
  // In policy/v1 a missing selector selects no pod, while an empty one selects all.
  if (!object["spec"]["selector"].Exists()) return std::nullopt;
  return Budget{object["metadata"]["name"].String(), ReadSelector(object["spec"]["selector"]),
                object["status"]["disruptionsAllowed"].Integer()};
}

std::vector<Budget> ReadBudgets(JsonView list) {
  std::vector<Budget> budgets;
  for (const JsonView item : list["items"].Items()) {
    if (std::optional<Budget> budget = ReadBudget(item)) budgets.push_back(std::move(*budget));
  }
  return budgets;
}

Json ToJson(const std::vector<Budget>& budgets) {
  return Json::Object().Add("items", Json::ArrayOf(budgets, [](const Budget& budget) {
                              return Json::Object()
                                  .Add("metadata", Json::Object().Add("name", budget.name))
                                  .Add("spec", Json::Object().Add("selector", ToJson(budget.pods)))
                                  .Add("status", Json::Object().Add("disruptionsAllowed", budget.disruptions_allowed));
                            }));
}

}  // namespace kube
