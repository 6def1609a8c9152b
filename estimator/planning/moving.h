// Pods that run, as they would be made again on another node.
#pragma once

#include <memory>

#include "estimator/judge/model.h"
#include "estimator/manifests/workload.h"

namespace estimator {

// A DaemonSet's pod and a static one end with their node, and one that terminates has been replaced.
bool WouldMove(const kube::Pod& pod);

// It wants none. Where the pod's constraints are not known, it has none but that it tolerates its own node's taints.
Workload Successor(const kube::Pod& pod, const NodeModel& node);

// The node as `kubectl drain` leaves it to the scheduler: cordoned, and with just the pods that stay.
std::shared_ptr<const NodeModel> Drained(const NodeModel& node);

}  // namespace estimator
