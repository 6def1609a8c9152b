#include "estimator/admission/topology_manager.h"

#include <algorithm>
#include <climits>
#include <optional>
#include <utility>

#include "estimator/admission/hint_intersection.h"

namespace estimator {
namespace {

// Keeps the best of some masks of one width: the closest if that is asked for, and then the lowest.
// Mirrors Narrowest and Closest in numa_info.go, between which NewHintMerger in policy.go chooses.
class BestMask {
 public:
  explicit BestMask(const TopologyManager& manager)
      : distances_(manager.distances), by_distance_(!distances_.empty() && manager.policy != Policy::kSingleNumaNode) {}

  bool IsBeatenBy(Mask mask) const {
    return best_ == 0 || std::pair(TotalDistance(mask), mask) < std::pair(best_distance_, best_);
  }

  void Consider(Mask mask) {
    if (!IsBeatenBy(mask)) return;
    best_ = mask;
    best_distance_ = TotalDistance(mask);
  }

  // Whether a search in ascending order, which has just had `mask` considered, could still find a better one.
  bool MayBeBeatenAfter(Mask mask) {
    if (!by_distance_) return false;
    if (!least_distance_) least_distance_ = LeastTotalDistance(static_cast<uint64_t>(Width(mask)));
    return best_distance_ > *least_distance_ || mask < best_;
  }

  // 0 if none was considered.
  Mask mask() const { return best_; }

 private:
  // CalculateAverageFor in numa_info.go divides this by the number of pairs, which is the same for masks of one width.
  uint64_t TotalDistance(Mask mask) const {
    if (!by_distance_) return 0;
    uint64_t sum = 0;
    for (const size_t from : NodesIn(mask)) {
      for (const size_t to : NodesIn(mask)) sum += distances_[from][to];
    }
    return sum;
  }

  // That of a mask whose nodes are all as close as the machine's closest two.
  uint64_t LeastTotalDistance(uint64_t width) const {
    unsigned to_itself = UINT_MAX;
    for (size_t node = 0; node < distances_.size(); ++node) to_itself = std::min(to_itself, distances_[node][node]);
    if (width == 1) return to_itself;
    unsigned to_another = UINT_MAX;
    for (size_t from = 0; from < distances_.size(); ++from) {
      for (size_t to = 0; to < distances_.size(); ++to) {
        if (to != from) to_another = std::min(to_another, distances_[from][to]);
      }
    }
    return (width * to_itself) + (width * (width - 1) * to_another);
  }

  const std::vector<std::vector<unsigned>>& distances_;
  bool by_distance_;
  Mask best_ = 0;
  uint64_t best_distance_ = 0;
  std::optional<uint64_t> least_distance_;
};

// Comparing a mask adds up the distances of all its pairs of nodes.
int64_t StepsToCompare(int width) { return width * width / 8; }

enum class Wanted : uint8_t { kAccepted, kPreferred };

// The best mask of that width that every resource accepts, or also prefers; 0 if there is none.
Mask BestForAll(const TopologyManager& manager, std::span<const Hints> hints, int width, Wanted wanted,
                Effort& effort) {
  const auto suits_all = [&](Mask mask) {
    return std::ranges::all_of(hints, [&](const Hints& one) {
      return one.Accepts(mask) && (wanted == Wanted::kAccepted || one.Prefers(mask));
    });
  };
  BestMask best(manager);
  Mask open = manager.all_nodes;
  for (const Hints& one : hints) {
    open &= one.open;
    for (const Mask mask : one.exact) {
      if (Width(mask) == width && suits_all(mask)) best.Consider(mask);
    }
  }
  if (width == 1) {  // By far the commonest case, and not worth a search.
    for (const size_t node : NodesIn(open)) {
      if (!suits_all(Bit(node))) continue;
      best.Consider(Bit(node));
      if (!best.MayBeBeatenAfter(Bit(node))) break;
    }
    return best.mask();
  }
  std::vector<Need> needs;
  for (const Hints& one : hints) needs.insert(needs.end(), one.needs.begin(), one.needs.end());
  ForEachCovering(open, width, needs, effort, [&](Mask mask) {
    if (!effort.Spend(StepsToCompare(width))) return false;
    if (!suits_all(mask)) return true;
    best.Consider(mask);
    return best.MayBeBeatenAfter(mask);
  });
  return best.mask();
}

// The widest mask that the resource could prefer.
int WidestPreferred(const Hints& hints) {
  int widest_socket = 0;
  for (const Mask socket : hints.sockets) widest_socket = std::max(widest_socket, Width(socket));
  return std::max(hints.preferred_width, hints.preferred_sockets * widest_socket);
}

// Mirrors mergePermutation in policy.go: a merge is preferred only where every resource prefers that very mask. Of
// those the narrowest wins. 0 if there is none.
Mask BestPreferred(const TopologyManager& manager, std::span<const Hints> hints, Effort& effort) {
  if (hints.empty()) return manager.all_nodes;
  int narrowest = 1;
  // Mirrors filterSingleNumaHints in policy_single_numa_node.go.
  int widest = manager.policy == Policy::kSingleNumaNode ? 1 : Width(manager.all_nodes);
  for (const Hints& one : hints) {
    narrowest = std::max(narrowest, one.preferred_width);
    widest = std::min(widest, WidestPreferred(one));
  }
  for (int width = narrowest; width <= widest; ++width) {
    if (const Mask mask = BestForAll(manager, hints, width, Wanted::kPreferred, effort); mask != 0) return mask;
  }
  return 0;
}

// The widest of each resource's narrowest mask. Its width is maxOfMinAffinityCounts in policy.go.
Mask WidestOfNarrowest(std::span<const Hints> hints, Effort& effort) {
  Mask widest = 0;
  for (const Hints& one : hints) {
    const Mask narrowest = one.Narrowest(0, effort);
    if (Width(narrowest) > Width(widest)) widest = narrowest;
  }
  return widest;
}

// The nodes that are in some hint of every resource.
Mask NodesInCommon(const TopologyManager& manager, std::span<const Hints> hints) {
  Mask common = manager.all_nodes;
  for (const Hints& one : hints) {
    Mask reach = one.open;
    for (const Mask mask : one.exact) reach |= mask;
    common &= reach;
  }
  return common;
}

// The best mask of that width among `nodes` that is an intersection of hints; 0 if there is none.
Mask BestIntersection(const TopologyManager& manager, HintIntersection& intersection, Mask nodes, int width,
                      Effort& effort) {
  BestMask best(manager);
  ForEachCovering(nodes, width, {}, effort, [&](Mask mask) {
    if (!effort.Spend(StepsToCompare(width))) return false;
    if (!best.IsBeatenBy(mask) || !intersection.CanBe(mask)) return true;
    best.Consider(mask);
    return best.MayBeBeatenAfter(mask);
  });
  return best.mask();
}

// Mirrors HintMerger.compare in policy.go for hints that are not preferred: it aims for the width of the most
// demanding resource, then for ever narrower masks, and last for ever wider ones.
Mask BestUnpreferred(const TopologyManager& manager, std::span<const Hints> all_hints, Effort& effort) {
  // Mirrors filterProvidersHints in policy.go: a resource that accepts no mask does not narrow the merge.
  std::vector<Hints> hints;
  for (const Hints& one : all_hints) {
    if (!one.empty()) hints.push_back(one);
  }
  if (hints.empty()) return manager.all_nodes;

  const Mask most_demanding = WidestOfNarrowest(hints, effort);
  const int aim = Width(most_demanding);
  if (hints.size() == 1) {
    if (const Mask mask = BestForAll(manager, hints, aim, Wanted::kAccepted, effort); mask != 0) return mask;
  }
  const Mask common = NodesInCommon(manager, hints);
  const int widths = std::max(aim, Width(common));
  HintIntersection intersection(hints, effort);
  for (int tried = 0; tried < widths && !effort.exhausted(); ++tried) {
    const int width = tried < aim ? aim - tried : tried + 1;
    if (const Mask mask = BestIntersection(manager, intersection, common, width, effort); mask != 0) return mask;
  }
  return effort.exhausted() ? most_demanding : manager.all_nodes;
}

}  // namespace

Alignment Align(const TopologyManager& manager, std::span<const Hints> hints, Effort& effort) {
  if (manager.policy == Policy::kNone) return {};
  if (const Mask mask = BestPreferred(manager, hints, effort); mask != 0) {
    // This policy alone turns "all nodes" into "no particular nodes".
    const bool unbound = manager.policy == Policy::kSingleNumaNode && mask == manager.all_nodes;
    return {.mask = unbound ? 0 : mask, .preferred = true};
  }
  if (manager.policy != Policy::kBestEffort) return {.admitted = false};
  return {.mask = BestUnpreferred(manager, hints, effort)};
}

}  // namespace estimator
