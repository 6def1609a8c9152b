#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "estimator/packing/first_fit.h"

namespace estimator {

// Told how many items have been placed, and of how many. May be empty.
using Progress = std::function<void(size_t done, size_t total)>;

// Places the pods that these items have left, in this order. Followers and their targets are a family, which is placed
// as a whole when its first member's turn comes: each follower brings a target along where it finds none. A family
// that does not fit so is tried again, in other orders and on ever emptier nodes, which changes nothing for any other.
void PlaceAll(Board& board, std::span<const size_t> order, const Manner& manner, Findings& findings,
              const Progress& progress = {});

}  // namespace estimator
