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
// One workload, or one for each of the set's groups if a rule of the object tells those apart.
std::vector<Workload> ReadPodSet(const InputObject& object, const CustomKind& kind, const PodSet& set,
                                 const Additions& additions);

}  // namespace estimator
