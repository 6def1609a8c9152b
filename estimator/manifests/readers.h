// The workloads of one object.
#pragma once

#include <vector>

#include "estimator/manifests/additions.h"
#include "estimator/manifests/custom_kinds.h"
#include "estimator/manifests/workload.h"

namespace estimator {

// Whether it is a Pod or one of Kubernetes' own controllers. Fails on what can only be a slip in naming one, since
// passing over it would leave its pods out of the count.
bool IsBuiltInWorkload(const InputObject& object);

Workload ReadBuiltIn(const InputObject& object, const Additions& additions);
Workload ReadPodSet(const InputObject& object, const CustomKind& kind, const PodSet& set, const Additions& additions);

}  // namespace estimator
