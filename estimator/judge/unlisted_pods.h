// A node's holders come from its CNR, and its pods from the API server, so the holders may be behind. A pod that they
// lack has got something from the kubelet all the same, and a holder whose pod has gone may have been released.
#pragma once

#include <optional>

#include "estimator/judge/model.h"

namespace estimator {

// Whether a pod that is admitted with it becomes a holder.
bool AsksForAnything(const PodRequest& request);

// Whether the kubelet may have let go of it, or may do so at any moment: its pod is gone or terminating.
bool MayHaveLeft(const Resident& resident);

// Whether the managers would have given a running pod CPUs, memory or a device.
bool WouldHoldSomething(const NodeModel& model, const kube::Pod& pod);

// Whether a pod holds less than its lasting containers get. The kubelet gives devices, CPUs and memory to one container
// after another, and may wait long for a device plugin in between.
bool IsHalfAdmitted(const NodeModel& model, const kube::Pod& pod, const kube::Holding& held);

// What the managers give the pod out of `free`. If they have no place for it, that is nothing.
PodAllocation TakeFor(const NodeModel& model, const kube::Pod& pod, FreeResources& free);

struct OtherCourses {
  std::optional<FreeResources> free;  // In each one that was tried. Nothing if there is none.
  bool all_tried = true;
};

// The model keeps every holder, and simulates the other pods in their order. The real kubelet may have released a
// holder first, or have seen pods of equal `arrival` in another order. This tries those other courses, up to a bound.
//
// The model must have its holders as residents, and none of these pods yet. Each list is in order of arrival.
OtherCourses TryOtherCourses(const NodeModel& model, const kube::Pods& unlisted, const kube::Pods& waiting);

// Takes from `free` whatever `bound` lacks. Returns whether that was anything.
bool KeepWithin(const FreeResources& bound, FreeResources& free);

}  // namespace estimator
