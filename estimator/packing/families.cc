#include "estimator/packing/families.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace estimator {
namespace {

struct Family {
  std::vector<size_t> followers;  // Each before its targets, as far as that can be.
  std::vector<size_t> others;     // Targets that follow nobody.
  Targets targets;
};

// Who needs and who raises each counter that a follower needs, in the order of placing.
class Ties {
 public:
  Ties(const Rules& rules, std::span<const size_t> order) : rules_(rules) {
    for (const size_t item : order) {
      for (const size_t counter : rules.Of(item).needs_some) by_counter_[counter].followers.push_back(item);
    }
    if (by_counter_.empty()) return;
    for (size_t turn = 0; turn < order.size(); ++turn) {
      const size_t item = order[turn];
      if (rules.Of(item).IsFollower()) turns_[item] = turn;
      for (const size_t counter : rules.Of(item).raises) {
        const auto tie = by_counter_.find(counter);
        if (tie == by_counter_.end()) continue;
        tie->second.targets.push_back(item);
        turns_[item] = turn;
      }
    }
  }

  bool HasFamily(size_t item) const { return turns_.contains(item); }

  // Nothing if it has been taken before, for another member.
  std::optional<Family> TakeFamilyOf(size_t item) {
    if (!taken_.insert(item).second) return std::nullopt;
    Family family;
    std::vector<size_t> members = {item};
    for (size_t next = 0; next < members.size(); ++next) {
      const ItemRules& rules = rules_.Of(members[next]);
      for (const size_t counter : rules.needs_some) Gather(counter, members, family.targets);
      for (const size_t counter : rules.raises) Gather(counter, members, family.targets);
    }
    std::ranges::sort(members, {}, [&](size_t member) { return turns_.at(member); });
    for (const size_t member : members)
      (rules_.Of(member).IsFollower() ? family.followers : family.others).push_back(member);
    SortFromTheTop(family.followers);
    return family;
  }

 private:
  struct Tie {
    std::vector<size_t> followers;
    std::vector<size_t> targets;
    bool is_gathered = false;
    bool is_descended = false;
  };

  // Followers that share only a pod which is there already have nothing to do with each other.
  void Gather(size_t counter, std::vector<size_t>& members, Targets& targets) {
    const auto found = by_counter_.find(counter);
    if (found == by_counter_.end() || found->second.targets.empty()) return;
    Tie& tie = found->second;
    if (std::exchange(tie.is_gathered, true)) return;
    for (const size_t target : tie.targets) targets.Add(counter, target);
    for (const std::vector<size_t>* items : {&tie.followers, &tie.targets}) {
      for (const size_t item : *items) {
        if (taken_.insert(item).second) members.push_back(item);
      }
    }
  }

  bool IsFollowedByAnother(size_t item) const {
    return std::ranges::any_of(rules_.Of(item).raises, [&](size_t counter) {
      const auto tie = by_counter_.find(counter);
      return tie != by_counter_.end() && tie->second.followers != std::vector{item};
    });
  }

  // Breadth first, from those that nobody follows. Any that are left follow each other in a ring.
  void SortFromTheTop(std::vector<size_t>& followers) {
    std::vector<size_t> sorted;
    std::unordered_set<size_t> seen;
    const auto add = [&](size_t item) {
      if (rules_.Of(item).IsFollower() && seen.insert(item).second) sorted.push_back(item);
    };
    for (const size_t item : followers) {
      if (!IsFollowedByAnother(item)) add(item);
    }
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile.
    for (size_t next = 0; next < sorted.size(); ++next) {
      for (const size_t counter : rules_.Of(sorted[next]).needs_some) {
        Tie& tie = by_counter_.at(counter);
        if (!std::exchange(tie.is_descended, true)) std::ranges::for_each(tie.targets, add);
      }
    }
    std::ranges::for_each(followers, add);
    followers = std::move(sorted);
  }

  const Rules& rules_;
  std::unordered_map<size_t, Tie> by_counter_;
  std::unordered_map<size_t, size_t> turns_;  // Of each item that has a family.
  std::unordered_set<size_t> taken_;
};

class FamilyPlacer {
 public:
  FamilyPlacer(Board& board, const Manner& manner, FirstFit& first_fit, Family family)
      : board_(board), manner_(manner), first_fit_(first_fit), family_(std::move(family)) {}

  void Run() {
    for (const double least_free : SharesToTry()) {
      for (int turn = 0; turn < kOrdersForEachShare; ++turn) {
        const std::vector<size_t> order = family_.followers;
        if (FitsWith(least_free)) return;
        if (family_.followers == order) break;
      }
    }
    family_.followers = std::move(best_.followers);
    PlaceWith(best_.least_free);
  }

 private:
  static constexpr int kOrdersForEachShare = 3;

  struct Try {
    int64_t left = INT64_MAX;
    double least_free = 0;
    std::vector<size_t> followers;
  };

  // If it does not, the board is as before, and the followers that were left out go first from now on.
  bool FitsWith(double least_free) {
    const Board::Mark mark = board_.SetMark();
    PlaceWith(least_free);
    const int64_t left = LeftOf(family_.followers);
    if (left == 0) {
      board_.Keep();
      return true;
    }
    if (left < best_.left) best_ = {left, least_free, family_.followers};
    std::ranges::stable_partition(family_.followers, [&](size_t item) { return board_.Left(item) > 0; });
    board_.Undo(mark);
    first_fit_.ForgetPositions();
    family_.targets.Rewind();
    return false;
  }

  // From any room at all, over what the family takes beside each target, to a whole node.
  std::vector<double> SharesToTry() const {
    double load = 0;
    for (const std::vector<size_t>* items : {&family_.followers, &family_.others}) {
      for (const size_t item : *items)
        load += UsualShare(board_, manner_, item).largest * static_cast<double>(board_.Left(item));
    }
    const double beside_each = load / static_cast<double>(std::max<int64_t>(LeftOf(family_.others), 1));
    std::vector<double> shares = {0};
    for (const double share : {beside_each, 2 * beside_each}) {
      if (share < 1) shares.push_back(share);
    }
    shares.push_back(1);
    return shares;
  }

  int64_t LeftOf(const std::vector<size_t>& items) const {
    int64_t left = 0;
    for (const size_t item : items) left += board_.Left(item);
    return left;
  }

  void PlaceWith(double least_free) {
    const Anchoring anchoring{.targets = &family_.targets, .least_free = least_free};
    for (const size_t item : family_.followers) first_fit_.Place(item, anchoring);
    for (const size_t item : family_.others) first_fit_.Place(item);
    // Those whose targets cannot share their node, or are far down a chain, have them only now.
    for (int64_t placed = 1; placed > 0;) {
      placed = 0;
      for (const size_t item : std::views::reverse(family_.followers)) placed += first_fit_.Place(item, anchoring);
    }
  }

  Board& board_;
  const Manner& manner_;
  FirstFit& first_fit_;
  Family family_;
  Try best_;
};

}  // namespace

void PlaceAll(Board& board, std::span<const size_t> order, const Manner& manner, Findings& findings,
              const Progress& progress) {
  FirstFit first_fit(board, manner, findings);
  Ties ties(board.rules(), order);
  for (size_t turn = 0; turn < order.size(); ++turn) {
    if (progress) progress(turn, order.size());
    if (!ties.HasFamily(order[turn])) {
      first_fit.Place(order[turn]);
    } else if (std::optional<Family> family = ties.TakeFamilyOf(order[turn])) {
      FamilyPlacer(board, manner, first_fit, std::move(*family)).Run();
    }
  }
}

}  // namespace estimator
