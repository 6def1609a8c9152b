#pragma once

#include <cstdint>
#include <optional>

#include "estimator/packing/packing.h"

namespace estimator {

// One pass of first fit: each pod goes on the first node that takes it, and else on a new one. Nodes that hold the same
// pods are one group and are filled as one, so replicas cost next to nothing.
//
// Targets go first, then followers, then items that keep pods apart, and then the rest; each kind in the order given.
// No node gets more than `target_limit` pods that are targets and not followers.
Packing FirstFit(const PackingTask& task, std::optional<int64_t> target_limit);

}  // namespace estimator
