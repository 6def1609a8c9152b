// The features that a Node declares in status.declaredFeatures, and that a pod may need.
#pragma once

#include <string>
#include <vector>

#include "base/format/fwd.h"

namespace kube {

inline constexpr const char* kRestartAllContainers = "RestartAllContainersOnContainerExits";
inline constexpr const char* kUserNamespacesOnHostNetwork = "UserNamespacesHostNetworkSupport";
inline constexpr const char* kBindMountOptions = "VolumeBindMountOptions";

// Sorted. Those that only a pod with resource claims can need are left out, since claims are not judged. Mirrors each
// InferForScheduling in staging/src/k8s.io/component-helpers/nodedeclaredfeatures/features.
std::vector<std::string> NodeFeaturesNeededBy(JsonView pod_spec);

}  // namespace kube
