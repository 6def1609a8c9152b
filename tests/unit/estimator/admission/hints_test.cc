// The searches among NUMA masks, against listing every mask and every combination of them as the kubelet does.
#include "estimator/admission/hints.h"
#include "estimator/admission/topology_manager.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <optional>
#include <random>
#include <set>
#include <tuple>

namespace estimator {
namespace {

constexpr int64_t kAmple = 100'000'000;

class HintDice {
 public:
  explicit HintDice(unsigned seed) : engine_(seed) {}

  unsigned Below(uint64_t bound) { return static_cast<unsigned>(engine_() % bound); }
  Mask SubsetOf(Mask all) { return engine_() & all; }

  // Most lots sit on one node; now and then one spans several, as a device may.
  std::vector<Need> Needs(unsigned nodes) {
    std::vector<Need> needs(1 + Below(2));
    for (Need& need : needs) {
      need.amount = Below(8);
      for (unsigned node = 0; node < nodes; ++node) need.supply.push_back({Bit(node), Below(5)});
      if (Below(4) == 0) need.supply.push_back({SubsetOf(Bit(nodes) - 1), Below(3)});
    }
    return needs;
  }

 private:
  std::mt19937_64 engine_;
};

bool Suffices(Mask mask, const std::vector<Need>& needs) {
  return std::ranges::all_of(needs, [mask](const Need& need) {
    int64_t lacking = need.amount;
    for (const Supply& lot : need.supply) {
      if ((lot.nodes & mask) != 0) lacking -= lot.amount;
    }
    return lacking <= 0;
  });
}

// Narrowest first, then ascending.
std::vector<Mask> Listed(const Hints& hints) {
  std::vector<Mask> masks = hints.exact;
  for (Mask mask = 1; mask <= hints.open; ++mask) {
    if (Within(mask, hints.open) && Suffices(mask, hints.needs)) masks.push_back(mask);
  }
  std::ranges::sort(masks, {}, [](Mask mask) { return std::pair(Width(mask), mask); });
  return masks;
}

Hints RandomHints(HintDice& dice, unsigned nodes) {
  const Mask all = Bit(nodes) - 1;
  Hints hints{.open = dice.Below(3) == 0 ? dice.SubsetOf(all) : all, .needs = dice.Needs(nodes)};
  // The other nodes fall into groups, as under the memory manager, and some of the groups have room.
  for (Mask rest = all & ~hints.open; rest != 0;) {
    const Mask group = Bit(Lowest(rest)) | dice.SubsetOf(rest);
    if (dice.Below(3) > 0) hints.exact.push_back(group);
    rest &= ~group;
  }
  // An empty machine needs no more nodes than a busy one.
  const std::vector<Mask> masks = Listed(hints);
  const int narrowest = masks.empty() ? static_cast<int>(nodes) : Width(masks.front());
  hints.preferred_width = std::max(1, narrowest - (dice.Below(4) == 0 ? 1 : 0));
  return hints;
}

TopologyManager RandomManager(HintDice& dice, unsigned nodes, Policy policy, bool closest) {
  TopologyManager manager{policy, Bit(nodes) - 1};
  for (unsigned from = 0; closest && from < nodes; ++from) {
    std::vector<unsigned>& row = manager.distances.emplace_back();
    for (unsigned to = 0; to < nodes; ++to) row.push_back(10 + dice.Below(from == to ? 2 : 4));
  }
  return manager;
}

class ExhaustiveMerge {
 public:
  ExhaustiveMerge(const TopologyManager& manager, const std::vector<Hints>& resources)
      : manager_(manager), single_(manager.policy == Policy::kSingleNumaNode) {
    for (const Hints& hints : resources) {
      std::vector<Hint>& list = lists_.emplace_back();
      const std::vector<Mask> masks = Listed(hints);
      for (const Mask mask : masks) list.push_back({mask, Width(mask) == hints.preferred_width});
      if (masks.empty()) {
        list.push_back({manager.all_nodes, false});
      } else {
        aim_ = std::max(aim_, Width(masks.front()));
      }
      if (single_) std::erase_if(list, [](const Hint& hint) { return !hint.preferred || Width(hint.mask) > 1; });
    }
  }

  Alignment Result() {
    if (manager_.policy == Policy::kNone) return {};
    Combine(0, {manager_.all_nodes, true});
    const Hint best = best_.value_or(Hint{manager_.all_nodes, false});
    if (!best.preferred && manager_.policy != Policy::kBestEffort) return {.admitted = false};
    return {single_ && best.mask == manager_.all_nodes ? 0 : best.mask, best.preferred};
  }

 private:
  struct Hint {
    Mask mask = 0;
    bool preferred = false;
  };

  std::tuple<bool, int, unsigned, Mask> Rank(const Hint& hint) const {
    unsigned distance = 0;
    for (size_t from = 0; !single_ && from < manager_.distances.size(); ++from) {
      for (size_t to = 0; to < manager_.distances.size(); ++to)
        distance += Within(Bit(from) | Bit(to), hint.mask) ? manager_.distances[from][to] : 0;
    }
    const int width = Width(hint.mask);
    return {!hint.preferred, hint.preferred || width > aim_ ? width : aim_ - width, distance, hint.mask};
  }

  void Combine(size_t index, const Hint& merged) {
    if (merged.mask == 0) return;
    if (index == lists_.size()) {
      if (!best_ || Rank(merged) < Rank(*best_)) best_ = merged;
      return;
    }
    for (const Hint& hint : lists_[index]) {
      const bool identical = index == 0 || hint.mask == merged.mask;
      Combine(index + 1, {merged.mask & hint.mask, merged.preferred && hint.preferred && identical});
    }
  }

  const TopologyManager& manager_;
  bool single_;
  std::vector<std::vector<Hint>> lists_;
  int aim_ = 0;
  std::optional<Hint> best_;
};

class AlignTest : public testing::TestWithParam<std::tuple<Policy, bool>> {};

TEST_P(AlignTest, PicksWhatMergingEveryCombinationPicks) {
  const auto [policy, closest] = GetParam();
  std::set<bool> preferences;
  for (unsigned seed = 0; seed < 2000; ++seed) {
    HintDice dice(seed);
    const unsigned nodes = 1 + dice.Below(5);
    const TopologyManager manager = RandomManager(dice, nodes, policy, closest);
    std::vector<Hints> hints(dice.Below(4));
    for (Hints& one : hints) one = RandomHints(dice, nodes);
    Effort effort(kAmple);
    const Alignment ours = Align(manager, hints, effort);
    const Alignment theirs = ExhaustiveMerge(manager, hints).Result();
    ASSERT_EQ(std::tie(ours.admitted, ours.preferred, ours.mask),
              std::tie(theirs.admitted, theirs.preferred, theirs.mask))
        << "seed " << seed;
    preferences.insert(ours.preferred);
  }
  EXPECT_EQ(preferences.size(), policy == Policy::kNone ? 1U : 2U);
}

INSTANTIATE_TEST_SUITE_P(EveryPolicy, AlignTest,
                         testing::Combine(testing::Values(Policy::kNone, Policy::kBestEffort, Policy::kRestricted,
                                                          Policy::kSingleNumaNode),
                                          testing::Bool()));

TEST(MaskSearch, VisitsJustTheCoveringMasksInAscendingOrder) {
  for (unsigned seed = 0; seed < 1000; ++seed) {
    HintDice dice(seed);
    const Hints hints{.open = dice.SubsetOf(0xff), .needs = dice.Needs(8)};
    const int width = static_cast<int>(1 + dice.Below(4));
    std::vector<Mask> expected = Listed(hints);
    std::erase_if(expected, [width](Mask mask) { return Width(mask) != width; });
    std::vector<Mask> visited;
    Effort effort(kAmple);
    ForEachCovering(hints.open, width, hints.needs, effort, [&](Mask mask) {
      visited.push_back(mask);
      return true;
    });
    ASSERT_EQ(visited, expected) << "seed " << seed;
  }
}

TEST(MaskSearch, FindsTheNarrowestThenSmallestMaskAroundTheRequiredNodes) {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    HintDice dice(seed);
    const Hints hints = RandomHints(dice, 7);
    const Mask required = dice.Below(2) == 0 ? 0 : dice.SubsetOf(dice.SubsetOf(0x7f));
    const std::vector<Mask> masks = Listed(hints);
    const auto first = std::ranges::find_if(masks, [required](Mask mask) { return Within(required, mask); });
    Effort effort(kAmple);
    ASSERT_EQ(hints.Narrowest(required, effort), first == masks.end() ? 0 : *first) << "seed " << seed;
    ASSERT_EQ(hints.empty(), masks.empty()) << "seed " << seed;
  }
}

TEST(MaskSearch, StillCoversOnceTheEffortIsUsedUp) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    HintDice dice(seed);
    const std::vector<Need> needs = dice.Needs(8);
    const Mask required = dice.SubsetOf(dice.SubsetOf(0xff));
    Effort effort(dice.Below(6));
    const Mask mask = NarrowestCovering(0xff, required, needs, effort);
    ASSERT_EQ(mask != 0, Suffices(0xff, needs)) << "seed " << seed;
    ASSERT_TRUE(mask == 0 || (Within(required, mask) && Suffices(mask, needs))) << "seed " << seed;
  }
}

TEST(MaskSearch, GoesStraightToTheOnlyCoveringMaskAmongSixtyFourNodes) {
  std::vector<Need> needs = {{.amount = 32}};
  for (size_t node = 32; node < kMaxNumaNodes; ++node) needs[0].supply.push_back({Bit(node), 1});
  Effort effort(20'000);
  EXPECT_EQ(NarrowestCovering(~Mask{0}, 0, needs, effort), ~Mask{0} << 32U);
  EXPECT_FALSE(effort.exhausted());
}

}  // namespace
}  // namespace estimator
