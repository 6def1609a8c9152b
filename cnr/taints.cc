#include "cnr/taints.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "kube/objects/taint.h"

namespace cnr {

TaintId InTodaysForm(TaintId id) {
  return id.effect == kOldReclaimedEffect ? TaintId{std::move(id.key), kReclaimedLevel, kube::kNoSchedule}
                                          : std::move(id);
}

bool Matches(const TaintId& a, const TaintId& b) {
  return a.key == b.key && a.effect == b.effect &&
         (a.qos_level == b.qos_level || a.qos_level.empty() || b.qos_level.empty());
}

bool HasTaint(const Taints& taints, const TaintId& id) {
  return std::ranges::any_of(taints, [&](const auto& taint) { return Matches(taint.first, id); });
}

bool AddOrUpdateTaint(Taints& taints, const TaintId& id, const std::string& value) {
  if (!id.key.starts_with(kTaintPrefix)) Fail("the taint key \"{}\" must begin with {}", Excerpt(id.key), kTaintPrefix);
  if (const auto same = taints.find(id); same != taints.end() && same->second == value) return false;
  RemoveTaint(taints, id);
  taints[id] = value;
  return true;
}

bool RemoveTaint(Taints& taints, const TaintId& id) {
  return std::erase_if(taints, [&](const auto& taint) { return Matches(taint.first, id); }) > 0;
}

}  // namespace cnr
