#pragma once

#include <string>
#include <vector>

#include "estimator/judge/model.h"

namespace estimator {

// What the cluster or a device plugin may do about the pod's extended resources, and that no node shows.
std::vector<std::string> ExtendedResourceWarnings(const NodeModel& model, const kube::Pod& pod);

}  // namespace estimator
