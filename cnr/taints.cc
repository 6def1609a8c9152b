// The upstream functions named here are in pkg/util/cnr.go of katalyst-core.
#include "cnr/taints.h"

#include <map>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "kube/objects/taint.h"

namespace cnr {

TaintId InTodaysForm(TaintId id) {
  if (id.effect != kOldReclaimedEffect) return id;
  return {.key = std::move(id.key), .qos_level = kReclaimedLevel, .effect = kube::kNoSchedule};
}

// Mirrors MatchCNRTaint, which has no missing level to allow for.
bool Matches(const TaintId& a, const TaintId& b) {
  return a.key == b.key && a.effect == b.effect &&
         (a.qos_level == b.qos_level || a.qos_level.empty() || b.qos_level.empty());
}

// Mirrors AddOrUpdateCNRTaint, for the keys that IsManagedByReporterCNRTaint accepts.
bool AddOrUpdateTaint(Taints& taints, const TaintId& id, const std::string& value) {
  if (!id.key.starts_with(kTaintPrefix)) Fail("the taint key \"{}\" must begin with {}", Excerpt(id.key), kTaintPrefix);
  if (const auto same = taints.find(id); same != taints.end() && same->second == value) return false;
  RemoveTaint(taints, id);
  taints[id] = value;
  return true;
}

// Mirrors RemoveCNRTaint.
bool RemoveTaint(Taints& taints, const TaintId& id) {
  return std::erase_if(taints, [&](const auto& taint) { return Matches(taint.first, id); }) > 0;
}

}  // namespace cnr
