// A node's holders come from its CNR, and its pods from the API server, so the holders may be behind. A pod that they
// lack has got something from the kubelet all the same, and a holder whose pod has gone may have been released.
#pragma once

#include <optional>

#include "estimator/judge/model.h"

namespace estimator {

// Whether the managers would have given a running pod CPUs, memory or a device.
bool WouldHoldSomething(const NodeModel& model, const kube::Pod& pod);

// What the managers give the pod out of `free`. If they have no place for it, that is nothing.
PodAllocation TakeFor(const NodeModel& model, const kube::Pod& pod, FreeResources& free);

// The model keeps every holder, and simulates the other pods in their order. The real kubelet may have released a
// holder first, or have seen pods of equal `arrival` in another order. This is what stays free in all those other
// courses, as far as a bounded search goes. Nothing if there is no other course.
//
// The model must have its holders as residents, and none of these pods yet. Each list is in order of arrival.
std::optional<FreeResources> FreeInEveryOtherCourse(const NodeModel& model, const kube::Pods& unlisted,
                                                    const kube::Pods& waiting);

// Takes from `free` whatever `bound` lacks. Returns whether that was anything.
bool KeepWithin(const FreeResources& bound, FreeResources& free);

}  // namespace estimator
