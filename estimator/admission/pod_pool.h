// A pod with a pool must leave something of it to the containers that have nothing of their own. Both functions mirror
// validatePodScopeResources, in policy_static.go of pkg/kubelet/cm/cpumanager and of memorymanager.
#pragma once

#include <optional>

#include "estimator/admission/managers.h"
#include "estimator/admission/rejection.h"
#include "estimator/admission/request.h"

namespace estimator {

// The pod must have a pool.
std::optional<Rejection> NoCpusToShare(const PodRequest& pod);
std::optional<Rejection> NoMemoryToShare(const Managers& managers, const PodRequest& pod);

}  // namespace estimator
