#pragma once

#include "kube/objects/pod.h"

namespace kube {

// Whether the static managers serve the pod. If so, the memory manager pins the memory of each of its containers, and
// the CPU manager gives exclusive CPUs to each that requests a whole number. They pass over pod-level resources, unless
// the kubelet has `pod_level_managers`.
// Mirrors the test on the pod in guaranteedCPUs in pkg/kubelet/cm/cpumanager/policy_static.go.
inline bool MayBePinned(const Pod& pod, bool pod_level_managers = false) {
  return QosOf(pod) == QosClass::kGuaranteed && (pod_level_managers || !pod.HasPodLevelResources());
}

// In a pod with pod-level resources, only such a container gets anything of its own.
// Mirrors IsContainerEquivalentQOSGuaranteed in pkg/kubelet/cm/qos.
inline bool IsGuaranteedAlone(const Container& container) {
  const auto is_fixed = [&](const char* resource) {
    const Quantity request = AmountOf(container.resources.requests, resource);
    return !request.IsZero() && request == AmountOf(container.resources.limits, resource);
  };
  return is_fixed(kCpu) && is_fixed(kMemory);
}

}  // namespace kube
