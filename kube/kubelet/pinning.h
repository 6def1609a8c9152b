#pragma once

#include "kube/objects/pod.h"

namespace kube {

// Whether the static managers serve the pod. If so, the memory manager pins the memory of each of its containers, and
// the CPU manager gives exclusive CPUs to each that requests a whole number. They pass over pod-level resources.
// Mirrors the test on the pod in guaranteedCPUs in pkg/kubelet/cm/cpumanager/policy_static.go.
inline bool MayBePinned(const Pod& pod) { return QosOf(pod) == QosClass::kGuaranteed && !pod.HasPodLevelResources(); }

}  // namespace kube
