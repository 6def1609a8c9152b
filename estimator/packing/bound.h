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

// No placement of `counts` pods of each item can use fewer nodes, in whatever order and whatever it does about their
// preferences.
Bound LowerBound(const NodeModel& model, const NodeState& empty, std::span<const Item> items,
                 std::span<const int64_t> counts);

}  // namespace estimator
