// The choices in which one pass of packing differs from another.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "estimator/packing/board.h"

namespace estimator {

enum class Order : uint8_t {
  kRulesFirst,  // Items that need many nodes, the widest first; then followers; then the rest. Each by its size.
  kBySize,      // Only the very widest go first.
  kByLargestShare,
};

struct Manner {
  Order order = Order::kRulesFirst;
  // The kind to add wherever it takes the pod. Without one, each item gets the kind on which it is cheapest.
  std::optional<size_t> favourite;
  // Each pod goes on one of the emptiest nodes, so that all fill up alike. The nodes must have been opened beforehand.
  bool evenly = false;
  bool levels = true;  // Whether a spread over hostnames may give a node more pods than its skew.
};

// What adding nodes costs. The least is best, and a kind without a price is not free: it follows all that have one.
struct Bill {
  int64_t unpriced = 0;  // Nodes, of which one with devices counts for many.
  double cost = 0;
  int64_t nodes = 0;
  int64_t millicores = 0;

  void Add(const Site& kind, int64_t count);
  auto operator<=>(const Bill&) const = default;
};

// The kinds that might take the item, in the order in which to try them.
std::vector<size_t> KindsFor(const Board& board, const Manner& manner, size_t item);

// Of the node that the item would most likely get.
Share UsualShare(const Board& board, const Manner& manner, size_t item);

// All the items, in the order in which to place them.
std::vector<size_t> OrderOfItems(const Board& board, const Manner& manner);

}  // namespace estimator
