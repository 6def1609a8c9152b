// What bears on a pod's placement, but could not be checked.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

namespace estimator {

enum class Unchecked : uint8_t {
  // A manifest alone shows that these cannot be.
  kSpreadConstraints,
  kNumaBinding,
  kVolumes,
  kVolumeClaimTemplates,
  kResourceClaims,
  kRuntimeClass,
  kMultusNetworks,
  kSchedulingGates,
  kOwnScheduler,
  kSchedulingGroup,
  kSupplementalGroupsPolicy,
  kAppArmor,
  kExclusiveTopology,
  // These depend on what is known of the node.
  kPodAffinity,
  kPodAntiAffinity,
  kOthersAntiAffinity,
  kPreferredPodTerms,
  kNodeSelection,
  kHostPorts,
  kCnrTaints,
  kResourceAmount,
  kDraResource,
  kNodeFeatures,
  // Of nodes that are only planned.
  kPodTermsBeyondHostname,
  kSpreadBeyondHostname,
  kPreferencesInCluster,
};

struct NotEvaluated {
  Unchecked what = Unchecked::kSpreadConstraints;
  std::string resource;  // Of kResourceAmount and kDraResource.

  auto operator<=>(const NotEvaluated&) const = default;
};

// "what: why" for each.
std::vector<std::string> TextsOf(const std::vector<NotEvaluated>& list);

}  // namespace estimator
