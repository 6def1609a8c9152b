// What the API server and the controllers do to a pod before the scheduler sees it.
#pragma once

#include <string_view>
#include <vector>

#include "base/format/fwd.h"
#include "kube/objects/pod.h"

namespace estimator {

// Fills in the requests and limits of the containers and of the pod level, and rounds them up to thousandths.
void DefaultResources(kube::Pod& pod);

// What an API server from 1.37 does beyond that: it fills in the pod level's requests though it has no limit, and then
// its limits, which can make the pod Guaranteed. An empty pod level is dropped, as it no longer decides the QoS class.
void DefaultPodLevelFully(kube::Pod& pod);

// Gives a pod without a priority that of its class, if that is one of the two that every cluster has.
void DefaultPriority(std::string_view priority_class, kube::Pod& pod);

// Adds those that every pod gets, and those of a DaemonSet's if that is the workload's `kind`.
void AddDefaultTolerations(std::string_view kind, JsonView spec, std::vector<kube::Toleration>& tolerations);

// The reverse, for a pod that was exported from a cluster: takes away what ties it to the node on which it ran.
void Unbind(const kube::Pod& pod, kube::Constraints& constraints);

// Those that a workload's controller adds to its pods. `spec` is the one that has the pod template.
StringMap ControllersLabels(std::string_view kind, std::string_view name, JsonView spec);

}  // namespace estimator
