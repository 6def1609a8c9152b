#include "estimator/admission/hints.h"

#include <algorithm>
#include <tuple>

namespace estimator {
namespace {

// Keeps the best of some masks of one width: the closest if that is asked for, then the smallest.
class Best {
 public:
  explicit Best(const TopologyManager& manager)
      : distances_(manager.distances), closest_(!distances_.empty() && manager.policy != Policy::kSingleNumaNode) {}

  // Returns whether a larger mask could still be better.
  bool Offer(Mask mask) {
    const uint64_t spread = Spread(mask);
    if (mask_ == 0 || std::tie(spread, mask) < std::tie(spread_, mask_))
      std::tie(spread_, mask_) = std::tie(spread, mask);
    return closest_;
  }
  Mask mask() const { return mask_; }

 private:
  uint64_t Spread(Mask mask) const {
    uint64_t sum = 0;
    for (Mask from = closest_ ? mask : 0; from != 0; from &= from - 1) {
      for (Mask to = mask; to != 0; to &= to - 1) sum += distances_[Lowest(from)][Lowest(to)];
    }
    return sum;
  }

  const std::vector<std::vector<unsigned>>& distances_;
  bool closest_;
  Mask mask_ = 0;
  uint64_t spread_ = 0;
};

// The best mask of that width that every resource accepts.
Mask BestCommon(const TopologyManager& manager, std::span<const Hints> hints, int width, Effort& effort) {
  Best best(manager);
  const auto accepted = [&](Mask mask) {
    return std::ranges::all_of(hints, [mask](const Hints& one) { return one.Accepts(mask); });
  };
  Mask open = manager.all_nodes;
  for (const Hints& one : hints) {
    open &= one.open;
    for (const Mask mask : one.exact) {
      if (Width(mask) == width && accepted(mask)) best.Offer(mask);
    }
  }
  if (width == 1) {  // By far the commonest case, and not worth a search.
    for (Mask rest = open; rest != 0 && (!accepted(Bit(Lowest(rest))) || best.Offer(Bit(Lowest(rest))));)
      rest &= rest - 1;
    return best.mask();
  }
  std::vector<Need> needs;
  for (const Hints& one : hints) needs.insert(needs.end(), one.needs.begin(), one.needs.end());
  ForEachCovering(open, width, needs, effort,
                  [&](Mask mask) { return effort.Spend(width * width / 8) && best.Offer(mask); });
  return best.mask();
}

// Whether one accepted mask from each resource can have just `target` in common.
class Intersection {
 public:
  Intersection(std::span<const Hints> hints, Effort& effort) : hints_(hints), effort_(effort), chosen_(hints.size()) {}

  bool CanBe(Mask target) {
    target_ = target;
    return Choose(0);
  }

 private:
  // Starts each resource at one of its exact masks, or at all of its open nodes.
  bool Choose(size_t index) {
    if (index == hints_.size()) return Shed();
    const auto works = [&](Mask mask) {
      chosen_[index] = mask;
      return effort_.Spend() && Within(target_, mask) && Choose(index + 1);
    };
    const Hints& one = hints_[index];
    return (one.Accepts(one.open) && works(one.open)) || std::ranges::any_of(one.exact, works);
  }

  // Each common node outside of the target must be given up by some resource that can do without it.
  bool Shed() {
    Mask surplus = ~target_;
    for (const Mask mask : chosen_) surplus &= mask;
    if (surplus == 0) return true;
    const Mask node = Bit(Lowest(surplus));
    for (size_t i = 0; i < hints_.size(); ++i) {
      if (Within(chosen_[i], hints_[i].open) && !Supplies(hints_[i], node)) return ShedFrom(i, node);  // At no cost.
    }
    for (size_t i = 0; i < hints_.size() && effort_.Spend(2); ++i) {
      if (Within(chosen_[i], hints_[i].open) && Covers(chosen_[i] & ~node, hints_[i].needs) && ShedFrom(i, node))
        return true;
    }
    return false;
  }

  bool ShedFrom(size_t index, Mask node) {
    chosen_[index] &= ~node;
    const bool done = effort_.Spend() && Shed();
    chosen_[index] |= node;
    return done;
  }

  static bool Supplies(const Hints& hints, Mask node) {
    return std::ranges::any_of(hints.needs, [node](const Need& need) {
      return need.amount > 0 && std::ranges::any_of(need.supply, [node](const Lot& lot) {
               return (lot.nodes & node) != 0 && lot.amount > 0;
             });
    });
  }

  std::span<const Hints> hints_;
  Effort& effort_;
  std::vector<Mask> chosen_;
  Mask target_ = 0;
};

// The kubelet aims for the width of the most demanding resource, then for narrower masks, and last for wider ones.
Mask BestUnpreferred(const TopologyManager& manager, std::span<const Hints> all, Effort& effort) {
  std::vector<Hints> hints;
  int aim = 0;
  Mask widest_need = manager.all_nodes;
  Mask common = manager.all_nodes;
  for (const Hints& one : all) {
    if (one.empty()) continue;
    hints.push_back(one);
    if (const Mask narrowest = one.Narrowest(0, effort); Width(narrowest) > aim)
      std::tie(aim, widest_need) = std::pair(Width(narrowest), narrowest);
    Mask reach = one.open;
    for (const Mask mask : one.exact) reach |= mask;
    common &= reach;
  }
  if (hints.empty()) return manager.all_nodes;
  Mask found = hints.size() == 1 ? BestCommon(manager, hints, aim, effort) : 0;
  Intersection intersection(hints, effort);
  for (int step = 0; found == 0 && step < std::max(aim, Width(common)) && !effort.exhausted(); ++step) {
    Best best(manager);
    ForEachCovering(common, step < aim ? aim - step : step + 1, {}, effort,
                    [&](Mask mask) { return !intersection.CanBe(mask) || best.Offer(mask); });
    found = best.mask();
  }
  if (found != 0) return found;
  return effort.exhausted() ? widest_need : manager.all_nodes;
}

}  // namespace

bool Hints::Accepts(Mask mask) const {
  return mask != 0 && (Within(mask, open) ? Covers(mask, needs) : std::ranges::find(exact, mask) != exact.end());
}

Mask Hints::Narrowest(Mask required, Effort& effort) const {
  Mask best = NarrowestCovering(open, required, needs, effort);
  for (const Mask mask : exact) {
    if (Within(required, mask) && (best == 0 || std::pair(Width(mask), mask) < std::pair(Width(best), best)))
      best = mask;
  }
  return best;
}

Alignment Align(const TopologyManager& manager, std::span<const Hints> hints, Effort& effort) {
  if (manager.policy == Policy::kNone) return {};
  const bool single = manager.policy == Policy::kSingleNumaNode;
  // A merge is preferred only where every resource prefers that very mask, and so that width.
  const int width = hints.empty() ? 1 : hints.front().preferred_width;
  const bool same_width =
      std::ranges::all_of(hints, [width](const Hints& one) { return one.preferred_width == width; });
  Mask mask = hints.empty() ? manager.all_nodes : 0;
  if (!hints.empty() && same_width && width > 0 && (!single || width == 1))
    mask = BestCommon(manager, hints, width, effort);
  if (mask != 0) return {.mask = single && mask == manager.all_nodes ? 0 : mask, .preferred = true};
  if (manager.policy != Policy::kBestEffort) return {.admitted = false};
  return {.mask = BestUnpreferred(manager, hints, effort)};
}

}  // namespace estimator
