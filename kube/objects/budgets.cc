#include "kube/objects/budgets.h"

#include "base/format/json.h"

namespace kube {

std::vector<Budget> ReadBudgets(JsonView list) {
  std::vector<Budget> budgets;
  for (const JsonView item : list["items"].Items()) {
    // In policy/v1 a missing selector selects no pod, while an empty one selects all.
    if (!item["spec"]["selector"].Exists()) continue;
    budgets.push_back({item["metadata"]["name"].String(), ReadSelector(item["spec"]["selector"]),
                       item["status"]["disruptionsAllowed"].Integer()});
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
