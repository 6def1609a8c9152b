#include "estimator/admission/masks.h"

#include <algorithm>

namespace estimator {
namespace {

int64_t Supplied(Mask mask, const Need& need) {
  int64_t sum = 0;
  for (const Supply& lot : need.supply) sum += (lot.nodes & mask) != 0 ? lot.amount : 0;
  return sum;
}

class Search {
 public:
  Search(Mask universe, std::span<const Need> needs, Effort& effort, const std::function<bool(Mask)>& visit)
      : universe_(universe), needs_(needs), effort_(effort), visit_(visit) {}

  // Adds `count` nodes of `pool` to `chosen`. Choosing the highest first, and as low as may be, gives ascending order.
  bool Extend(Mask chosen, Mask pool, int count) {
    if (!effort_.Spend(1 + std::ssize(needs_))) return false;
    if (count == 0) return !Covers(chosen, needs_) || visit_(chosen);
    if (count > 1 && !CanCover(chosen, pool, count)) return true;
    Mask lower = 0;
    for (Mask rest = pool; rest != 0; rest &= rest - 1) {
      const Mask node = Bit(Lowest(rest));
      if (Width(lower) >= count - 1 && !Extend(chosen | node, lower, count - 1)) return false;
      lower |= node;
    }
    return true;
  }

 private:
  // Whether the richest nodes of the pool, for each need on its own, would be enough.
  bool CanCover(Mask chosen, Mask pool, int count) {
    if (richest_.empty()) RankNodes();
    for (size_t i = 0; i < needs_.size(); ++i) {
      int64_t sum = Supplied(chosen, needs_[i]);
      int left = count;
      for (const Supply& node : richest_[i]) {
        if ((node.nodes & pool) == 0) continue;
        sum += node.amount;
        if (--left == 0) break;
      }
      if (sum < needs_[i].amount) return false;
    }
    return true;
  }

  void RankNodes() {
    for (const Need& need : needs_) {
      std::vector<Supply>& nodes = richest_.emplace_back();
      for (Mask rest = universe_; rest != 0; rest &= rest - 1)
        nodes.push_back({Bit(Lowest(rest)), Supplied(Bit(Lowest(rest)), need)});
      std::ranges::sort(nodes, std::greater(), &Supply::amount);
    }
  }

  Mask universe_;
  std::span<const Need> needs_;
  Effort& effort_;
  const std::function<bool(Mask)>& visit_;
  std::vector<std::vector<Supply>> richest_;  // For each need.
};

}  // namespace

bool Covers(Mask mask, std::span<const Need> needs) {
  return std::ranges::all_of(needs, [mask](const Need& need) { return Supplied(mask, need) >= need.amount; });
}

void ForEachCovering(Mask universe, int width, std::span<const Need> needs, Effort& effort,
                     const std::function<bool(Mask)>& visit) {
  Search(universe, needs, effort, visit).Extend(0, universe, width);
}

Mask NarrowestCovering(Mask universe, Mask required, std::span<const Need> needs, Effort& effort) {
  if (universe == 0 || !Within(required, universe) || !Covers(universe, needs)) return 0;
  Mask found = 0;
  const std::function<bool(Mask)> keep = [&found](Mask mask) {
    found = mask;
    return false;
  };
  Search search(universe, needs, effort, keep);
  for (int more = required == 0 ? 1 : 0; found == 0 && !effort.exhausted(); ++more)
    search.Extend(required, universe & ~required, more);
  if (found != 0) return found;
  found = universe;
  for (Mask rest = universe & ~required; rest != 0;) {
    const Mask highest = std::bit_floor(rest);
    rest &= ~highest;
    if (found != highest && Covers(found & ~highest, needs)) found &= ~highest;
  }
  return found;
}

}  // namespace estimator
