#pragma once

#include <optional>
#include <string>
#include <vector>

#include "estimator/description.h"

namespace estimator {

// The 34 of "v1.34.3-eks-1". Nothing for a node that has no kubelet of its own.
std::optional<int> MinorVersion(const kube::Snapshot& snapshot);

// Each way in which the node is assumed, stale, or beyond the model.
std::vector<std::string> CaveatsOf(const NodeDescription& description);

}  // namespace estimator
