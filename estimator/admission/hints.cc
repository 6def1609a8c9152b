#include "estimator/admission/hints.h"

#include <algorithm>
#include <array>
#include <climits>
#include <optional>
#include <tuple>

namespace estimator {
namespace {

// Keeps the best of some masks of one width: the closest if that is asked for, then the smallest.
class Best {
 public:
  explicit Best(const TopologyManager& manager)
      : distances_(manager.distances), closest_(!distances_.empty() && manager.policy != Policy::kSingleNumaNode) {}

  bool WouldTake(Mask mask) const { return mask_ == 0 || std::pair(Spread(mask), mask) < std::pair(spread_, mask_); }

  // Returns whether a larger mask could still be better.
  bool Offer(Mask mask) {
    if (WouldTake(mask)) std::tie(spread_, mask_) = std::pair(Spread(mask), mask);
    if (!closest_) return false;
    if (!least_spread_) least_spread_ = LeastSpread(static_cast<uint64_t>(Width(mask)));
    return spread_ > *least_spread_ || mask < mask_;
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

  // Of a mask whose nodes are all as close as the machine's closest two.
  uint64_t LeastSpread(uint64_t width) const {
    unsigned to_itself = UINT_MAX;
    unsigned to_another = UINT_MAX;
    for (size_t from = 0; from < distances_.size(); ++from) {
      to_itself = std::min(to_itself, distances_[from][from]);
      for (size_t to = 0; width > 1 && to < distances_.size(); ++to) {
        if (to != from) to_another = std::min(to_another, distances_[from][to]);
      }
    }
    return (width * to_itself) + (width * (width - 1) * to_another);
  }

  const std::vector<std::vector<unsigned>>& distances_;
  bool closest_;
  Mask mask_ = 0;
  uint64_t spread_ = 0;
  std::optional<uint64_t> least_spread_;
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

// No more than this many of `candidates` can leave `mask` with the need still met.
int MostToSpare(Mask mask, Mask candidates, const Need& need) {
  std::array<int64_t, kMaxNumaNodes> loss{};
  int64_t slack = -need.amount;
  for (const Supply& lot : need.supply) {
    const Mask nodes = lot.nodes & mask;
    if (nodes != 0) slack += lot.amount;
    if (Width(nodes) == 1) loss.at(Lowest(nodes)) += lot.amount;
  }
  std::vector<int64_t> losses;
  for (; candidates != 0; candidates &= candidates - 1) losses.push_back(loss.at(Lowest(candidates)));
  std::ranges::sort(losses);
  int count = 0;
  for (const int64_t one : losses) {
    slack -= one;
    if (slack >= 0) ++count;
  }
  return count;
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
    if (index == hints_.size()) return OneCanShedAll() || (MayShedEnough() && Shed());
    const auto works = [&](Mask mask) {
      chosen_[index] = mask;
      return effort_.Spend() && Within(target_, mask) && Choose(index + 1);
    };
    const Hints& one = hints_[index];
    return (one.Accepts(one.open) && works(one.open)) || std::ranges::any_of(one.exact, works);
  }

  Mask Surplus() const {
    Mask surplus = ~target_;
    for (const Mask mask : chosen_) surplus &= mask;
    return surplus;
  }

  bool OneCanShedAll() {
    const Mask surplus = Surplus();
    for (size_t i = 0; i < hints_.size() && effort_.Spend(2); ++i) {
      if (Within(chosen_[i], hints_[i].open) && Covers(chosen_[i] & ~surplus, hints_[i].needs)) return true;
    }
    return false;
  }

  // Counts as if each resource could give up its poorest nodes, and no two chose the same.
  bool MayShedEnough() {
    const Mask surplus = Surplus();
    int most = 0;
    for (size_t i = 0; i < hints_.size() && effort_.Spend(4); ++i) {
      if (!Within(chosen_[i], hints_[i].open)) continue;
      int spare = Width(surplus);
      for (const Need& need : hints_[i].needs) spare = std::min(spare, MostToSpare(chosen_[i], surplus, need));
      most += spare;
    }
    return most >= Width(surplus);
  }

  // Each common node outside of the target must be given up by some resource that can do without it.
  bool Shed() {
    const Mask surplus = Surplus();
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
      return need.amount > 0 && std::ranges::any_of(need.supply, [node](const Supply& lot) {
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
    const int width = step < aim ? aim - step : step + 1;
    ForEachCovering(common, width, {}, effort, [&](Mask mask) {
      return effort.Spend(width * width / 8) &&
             (!best.WouldTake(mask) || !intersection.CanBe(mask) || best.Offer(mask));
    });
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
