#pragma once

#include <optional>
#include <string>
#include <vector>

#include "snapshot/snapshot.h"

namespace estimator {

inline constexpr const char* kSearchCutShort =
    "the search among NUMA nodes was cut short, so the kubelet may decide otherwise";
inline constexpr const char* kDevicesGuessed =
    "the kubelet picks at random among devices on different NUMA nodes, and its pick may change this answer";

// The 34 of "v1.34.3-eks-1". Nothing for a node that has no kubelet of its own.
std::optional<int> MinorVersion(const snapshot::Snapshot& snapshot);

// Each way in which the node is assumed, stale, or beyond the model.
std::vector<std::string> CaveatsOf(const snapshot::Snapshot& snapshot);

}  // namespace estimator
