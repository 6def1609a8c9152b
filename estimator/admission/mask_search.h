// Finds the masks that have enough of some resources. The kubelet tries every subset of the NUMA nodes
// (IterateBitMasks in pkg/kubelet/cm/topologymanager/bitmask/bitmask.go); this skips those that cannot have enough.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "estimator/admission/effort.h"
#include "estimator/admission/masks.h"

namespace estimator {

// An amount that counts toward any mask that has one of its nodes.
struct Supply {
  Mask nodes = 0;
  int64_t amount = 0;
};

// An amount that a mask must have, and where it can come from.
struct Need {
  int64_t amount = 0;
  std::vector<Supply> supply;
};

// A need that just those masks cover that have one of `nodes`.
Need NeedOneOf(Mask nodes);

bool Covers(Mask mask, std::span<const Need> needs);

// Visits, in ascending order, each mask of `width` nodes within `universe` that covers the needs. It stops when
// `visit` returns false or the effort is exhausted.
void ForEachCovering(Mask universe, int width, std::span<const Need> needs, Effort& effort,
                     const std::function<bool(Mask)>& visit);

// The narrowest mask that includes `required`, lies within `universe` and covers the needs; 0 if there is none.
// If the effort is exhausted, it is such a mask, but may not be the narrowest.
Mask NarrowestCovering(Mask universe, Mask required, std::span<const Need> needs, Effort& effort);

}  // namespace estimator
