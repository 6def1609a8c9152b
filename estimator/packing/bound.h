#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "estimator/packing/item.h"

namespace estimator {

struct Bound {
  int64_t nodes = 0;
  std::string reason;
};

// No placement of these pods on such nodes can use fewer, in whatever order and whatever it does about their
// preferences.
Bound LowerBound(const NodeModel& model, const NodeState& empty, std::span<const Load> loads);

// The same on nodes of any size, from the pods that may not share one.
Bound BoundByRules(std::span<const Load> loads);

}  // namespace estimator
