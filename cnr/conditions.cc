// The upstream functions named here are in pkg/util/cnr.go of katalyst-core.
#include "cnr/conditions.h"

namespace cnr {

// Mirrors GetCNRCondition.
const Condition* GetCondition(const Conditions& conditions, std::string_view type) {
  const auto found = conditions.find(type);
  return found == conditions.end() ? nullptr : &found->second;
}

// Mirrors CheckCNRConditionMatched.
bool SameContent(const Condition& a, const Condition& b) {
  return a.status == b.status && a.reason == b.reason && a.message == b.message;
}

// Mirrors SetCNRCondition, but leaves the time to StampConditions.
bool SetCondition(Conditions& conditions, const std::string& type, Condition condition) {
  if (const Condition* current = GetCondition(conditions, type);
      current != nullptr && SameContent(*current, condition)) {
    return false;
  }
  conditions[type] = std::move(condition);
  return true;
}

void StampConditions(Conditions& conditions, const Conditions& previous, const std::string& now) {
  for (auto& [type, condition] : conditions) {
    const Condition* before = GetCondition(previous, type);
    condition.changed_at = before != nullptr && SameContent(*before, condition) ? before->changed_at : now;
  }
}

}  // namespace cnr
