// What a pod that is on a node is charged. That differs from its spec only during an in-place resize.
#pragma once

#include "kube/kubelet/features.h"
#include "kube/objects/pod.h"

namespace kube {

// By the scheduler: the most of what the pod asks for, has been promised and runs with. A resize that is infeasible
// does not count, but one that is deferred does.
ResourceList RequestsForScheduler(const Pod& pod, const KubeletFeatures& features);

// By the kubelet, when it admits another pod. It counts no resize that it has not granted.
ResourceList RequestsForKubelet(const Pod& pod, const KubeletFeatures& features);

}  // namespace kube
