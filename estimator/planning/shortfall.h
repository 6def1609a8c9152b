// What the nodes that exist lack for a plan.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "estimator/packing/board.h"
#include "estimator/packing/bound.h"

namespace estimator {

// By reason, how many of the existing nodes that take pods would refuse one more of the item, as the board has them.
std::map<std::string, int64_t> WhyNotOnExistingNodes(const Board& board, size_t item);

// No plan for the pods that the board has placed can add fewer nodes.
Bound FewestToAdd(const Board& board);

}  // namespace estimator
