#include "estimator/admission/mask_search.h"

#include <algorithm>
#include <bit>

namespace estimator {
namespace {

int64_t Supplied(Mask mask, const Need& need) {
  int64_t sum = 0;
  for (const Supply& supply : need.supply) {
    if ((supply.nodes & mask) != 0) sum += supply.amount;
  }
  return sum;
}

class CoveringSearch {
 public:
  CoveringSearch(Mask universe, std::span<const Need> needs, Effort& effort, const std::function<bool(Mask)>& visit)
      : universe_(universe), needs_(needs), effort_(effort), visit_(visit) {}

  // Visits the covering masks that are `chosen` and `count` nodes of `pool`. Returns whether the search goes on.
  // Choosing the highest node first, and as low as may be, gives ascending order.
  bool Extend(Mask chosen, Mask pool, int count) {
    if (!effort_.Spend(1 + std::ssize(needs_))) return false;
    if (count == 0) return Covers(chosen, needs_) ? visit_(chosen) : true;
    if (count > 1 && !MayCover(chosen, pool, count)) return true;
    Mask lower = 0;
    for (const size_t highest : NodesIn(pool)) {
      if (Width(lower) >= count - 1) {
        const bool go_on = Extend(chosen | Bit(highest), lower, count - 1);
        if (!go_on) return false;
      }
      lower |= Bit(highest);
    }
    return true;
  }

 private:
  // Whether the `count` richest nodes of the pool, for each need on its own, would be enough.
  bool MayCover(Mask chosen, Mask pool, int count) {
    if (richest_first_.empty()) RankNodes();
    for (size_t i = 0; i < needs_.size(); ++i) {
      int64_t sum = Supplied(chosen, needs_[i]);
      int added = 0;
      for (const Supply& node : richest_first_[i]) {
        if (added == count) break;
        if ((node.nodes & pool) == 0) continue;
        sum += node.amount;
        ++added;
      }
      if (sum < needs_[i].amount) return false;
    }
    return true;
  }

  void RankNodes() {
    for (const Need& need : needs_) {
      std::vector<Supply>& nodes = richest_first_.emplace_back();
      for (const size_t node : NodesIn(universe_)) nodes.push_back({Bit(node), Supplied(Bit(node), need)});
      std::ranges::sort(nodes, std::greater(), &Supply::amount);
    }
  }

  Mask universe_;
  std::span<const Need> needs_;
  Effort& effort_;
  const std::function<bool(Mask)>& visit_;
  std::vector<std::vector<Supply>> richest_first_;  // For each need, what each node has.
};

// Drops from a covering mask each node that it can do without, highest first.
Mask DropSpareNodes(Mask mask, Mask required, std::span<const Need> needs) {
  Mask untried = mask & ~required;
  while (untried != 0) {
    const Mask highest = std::bit_floor(untried);
    untried &= ~highest;
    const Mask without = mask & ~highest;
    if (without != 0 && Covers(without, needs)) mask = without;
  }
  return mask;
}

}  // namespace

Need NeedOneOf(Mask nodes) { return {.amount = 1, .supply = {Supply{.nodes = nodes, .amount = 1}}}; }

bool Covers(Mask mask, std::span<const Need> needs) {
  return std::ranges::all_of(needs, [mask](const Need& need) { return Supplied(mask, need) >= need.amount; });
}

void ForEachCovering(Mask universe, int width, std::span<const Need> needs, Effort& effort,
                     const std::function<bool(Mask)>& visit) {
  CoveringSearch(universe, needs, effort, visit).Extend(0, universe, width);
}

Mask NarrowestCovering(Mask universe, Mask required, std::span<const Need> needs, Effort& effort) {
  if (universe == 0 || !Within(required, universe)) return 0;
  // By far the commonest answer, and not worth a search.
  if (const Mask first = required == 0 ? Bit(Lowest(universe)) : required; Covers(first, needs)) {
    effort.Spend();
    return first;
  }
  if (!Covers(universe, needs)) return 0;
  Mask found = 0;
  const std::function<bool(Mask)> keep_first = [&found](Mask mask) {
    found = mask;
    return false;
  };
  CoveringSearch search(universe, needs, effort, keep_first);
  for (int more = required == 0 ? 1 : 0; !effort.exhausted(); ++more) {
    search.Extend(required, universe & ~required, more);
    if (found != 0) return found;
  }
  return DropSpareNodes(universe, required, needs);
}

}  // namespace estimator
