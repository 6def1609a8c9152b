#include "estimator/packing/packer.h"

#include <algorithm>

#include "estimator/judge/verdict.h"

namespace estimator {
namespace {

// Of full admissions that fail although there seemed to be room: a few seconds' worth.
constexpr int64_t kRefusalsAllowed = 1'000'000;
constexpr size_t kGroupsInBlock = 32;
constexpr size_t kNewestGroups = 4;

struct Group {
  NodeGroup nodes;
  Room room;
  Marks met;                  // The affinity terms that select one of its pods.
  int64_t only_sought = 0;    // How many of its pods are.
  size_t refused = SIZE_MAX;  // The shape that it is known to have no room for.
};

// Lets a search pass over many groups at once.
struct Block {
  std::vector<Group> groups;
  Room ceiling;  // At least that of each group, which only shrinks.
  Marks met;     // At least those of each group.

  void Tighten() {
    ceiling = {};
    for (const Group& group : groups) ceiling.Raise(group.room);
  }
};

bool KeepsApart(const Item& item) {
  return !item.demand.pod->anti_affinity.empty() || !item.demand.pod->host_ports.empty();
}

bool IsOnlySought(const Item& item) { return item.sought && item.company.empty(); }

class Packer {
 public:
  Packer(const NodeModel& model, const NodeState& empty, std::span<const Item> items, int64_t most_sought)
      : model_(model), empty_{{.state = empty}, Room(model, empty)}, items_(items), most_sought_(most_sought) {
    empty_.met.Insert(kMetOnEveryNode);
    met_anywhere_ = empty_.met;
    result_.placed.resize(items.size());
  }

  Packing Run(const Progress& progress) {
    size_t done = 0;
    const auto place_each = [&](const auto& wanted) {
      for (size_t i = 0; i < items_.size(); ++i) {
        if (!wanted(items_[i])) continue;
        if (progress) progress(std::min(done++, items_.size()), items_.size());
        Place(i);
      }
    };
    place_each(IsOnlySought);
    // One that seeks may be the company that another lacked.
    for (int64_t before = -1; before != total_placed_;) {
      before = total_placed_;
      place_each([](const Item& item) { return !item.company.empty(); });
    }
    // Pods that keep each other apart open many nodes, which the rest can then share.
    for (const bool apart : {true, false})
      place_each(
          [apart](const Item& item) { return !item.sought && item.company.empty() && KeepsApart(item) == apart; });
    for (Block& block : blocks_) {
      for (Group& group : block.groups) {
        result_.nodes += group.nodes.count;
        result_.groups.push_back(std::move(group.nodes));
      }
    }
    for (size_t i = 0; i < items_.size(); ++i) result_.unplaced += items_[i].workload.wanted - result_.placed[i];
    return std::move(result_);
  }

 private:
  const Item& item() const { return items_[index_]; }
  int64_t left() const { return item().workload.wanted - result_.placed[index_]; }

  void Place(size_t index) {
    index_ = index;
    if (left() == 0) return;
    waived_ = TermsToFound();
    hopeless_ = false;
    doubted_ = false;
    const bool hurried = refusals_ > kRefusalsAllowed + (10 * std::ssize(items_));
    result_.skipped_nodes = result_.skipped_nodes || hurried;
    if (!HasCompany(met_anywhere_)) return;
    if (!ShapeDecides() || resume_.shape != item().shape) resume_ = {ShapeDecides() ? item().shape : SIZE_MAX, 0};
    for (size_t i = hurried ? blocks_.size() - 1 : resume_.block; i < blocks_.size() && left() > 0 && !hopeless_; ++i) {
      resume_.block = i;
      if (HasCompany(blocks_[i].met) && blocks_[i].ceiling.Covers(item().need)) Search(i, hurried);
    }
    while (left() > 0 && !hopeless_ && HasCompany(empty_.met)) {
      Group fresh = empty_;
      if (!Fill(fresh, left())) return;
      if (blocks_.empty() || blocks_.back().groups.size() >= kGroupsInBlock) blocks_.emplace_back();
      blocks_.back().ceiling.Raise(fresh.room);
      blocks_.back().met.Unite(fresh.met);
      blocks_.back().groups.push_back(std::move(fresh));
    }
  }

  void Search(size_t position, bool newest_only) {
    std::vector<Group>& groups = blocks_[position].groups;
    bool any_room = false;
    for (size_t i = newest_only ? groups.size() - std::min(groups.size(), kNewestGroups) : 0;
         i < groups.size() && left() > 0 && !hopeless_; ++i) {
      if (!groups[i].room.Covers(item().need)) continue;
      any_room = true;
      if (groups[i].refused == item().shape || !HasCompany(groups[i].met)) continue;
      if (FillSome(groups, i)) {
        blocks_[position].met.Unite(item().selected_by);
      } else {
        Refused(groups[i]);
      }
    }
    if (!any_room) blocks_[position].Tighten();
    if (groups.size() < 2 * kGroupsInBlock || left() > 0) return;
    Block second{{std::make_move_iterator(groups.begin() + kGroupsInBlock), std::make_move_iterator(groups.end())},
                 blocks_[position].ceiling,
                 blocks_[position].met};
    groups.resize(kGroupsInBlock);
    blocks_.insert(blocks_.begin() + static_cast<std::ptrdiff_t>(position) + 1, std::move(second));
  }

  // The nodes that get no pods stay behind as a group of their own.
  bool FillSome(std::vector<Group>& groups, size_t position) {
    if (groups[position].nodes.count == 1 && waived_.empty()) return Fill(groups[position], 1);
    Group filled = groups[position];
    if (!Fill(filled, filled.nodes.count)) return false;
    groups[position].nodes.count -= filled.nodes.count;
    if (groups[position].nodes.count == 0) {
      groups[position] = std::move(filled);
    } else {
      groups.insert(groups.begin() + static_cast<std::ptrdiff_t>(position), std::move(filled));
    }
    return true;
  }

  // Fills one node, and sets the group's count to as many nodes, up to `available`, as can be filled just like it.
  bool Fill(Group& group, int64_t available) {
    NodeState& state = group.nodes.state;
    const int64_t most = IsOnlySought(item()) ? std::min(left(), most_sought_ - group.only_sought) : left();
    Placer placer(model_, state, item().demand);
    int64_t each = 0;
    for (; each < most; ++each) {
      Effort effort(kEffortForOnePod);
      const auto admission = placer.Place(effort);
      result_.cut_short = result_.cut_short || effort.exhausted();
      if (!admission) break;
      result_.guessed = result_.guessed || admission->relied_on_guess;
    }
    // A group that must stay together starts on a used node only if all of it fits there.
    if (each == 0 || (!waived_.empty() && each < left() && !group.nodes.pods.empty())) return false;
    group.nodes.count = !std::exchange(waived_, {}).empty() ? 1 : std::min(available, left() / each);
    group.nodes.pods.push_back({index_, each});
    group.room = Room(model_, state);
    group.met.Unite(item().selected_by);
    group.only_sought += IsOnlySought(item()) ? each : 0;
    group.refused = SIZE_MAX;
    met_anywhere_.Unite(item().selected_by);
    result_.placed[index_] += each * group.nodes.count;
    total_placed_ += each * group.nodes.count;
    return true;
  }

  // A pod that not even an empty node takes is not worth trying on every other.
  void Refused(Group& group) {
    ++refusals_;
    if (!ShapeDecides()) return;
    group.refused = item().shape;
    if (std::exchange(doubted_, true)) return;
    Effort effort(kEffortForOnePod);
    hopeless_ = !Judge(model_, empty_.nodes.state, item().demand, effort).fits();
  }

  // Whether a node that refuses it would refuse any other item of its shape.
  bool ShapeDecides() const { return item().company.empty() && (!item().sought || most_sought_ == INT64_MAX); }

  bool HasCompany(const Marks& met) const {
    return std::ranges::all_of(
        item().company, [&](size_t term) { return met.Contains(term) || std::ranges::count(waived_, term) > 0; });
  }

  // The first pod of a group that is drawn to itself may go anywhere. The others must join it.
  std::vector<size_t> TermsToFound() const {
    std::vector<size_t> terms;
    std::ranges::copy_if(item().company, std::back_inserter(terms), [&](size_t term) {
      return item().selected_by.Contains(term) && !met_anywhere_.Contains(term);
    });
    return terms;
  }

  const NodeModel& model_;
  Group empty_;
  std::span<const Item> items_;
  int64_t most_sought_;  // On one node.
  std::vector<Block> blocks_;
  Packing result_;
  int64_t total_placed_ = 0;
  int64_t refusals_ = 0;
  Marks met_anywhere_;
  // No block before this one takes the shape, so a run of like pods does not search them again and again.
  struct {
    size_t shape = SIZE_MAX;
    size_t block = 0;
  } resume_;
  // Of the item being placed.
  size_t index_ = 0;
  std::vector<size_t> waived_;  // Until its first pod is placed.
  bool doubted_ = false;
  bool hopeless_ = false;
};

int64_t SoughtOn(const NodeGroup& group, std::span<const Item> items) {
  int64_t count = 0;
  for (const Placement& pods : group.pods) count += IsOnlySought(items[pods.item]) ? pods.count : 0;
  return count;
}

// The most sought pods that stand on a node; 0 unless a seeker is left over.
int64_t Crowding(const Packing& packing, std::span<const Item> items) {
  bool any_left = false;
  for (size_t i = 0; i < items.size(); ++i)
    any_left = any_left || (!items[i].company.empty() && packing.placed[i] < items[i].workload.wanted);
  int64_t most = 0;
  for (const NodeGroup& group : packing.groups) most = std::max(most, any_left ? SoughtOn(group, items) : 0);
  return most;
}

}  // namespace

Packing Pack(const NodeModel& model, const NodeState& empty, std::span<const Item> items, const Progress& progress) {
  Packing best = Packer(model, empty, items, INT64_MAX).Run(progress);
  for (int64_t most = Crowding(best, items) / 2; most > 0 && Crowding(best, items) > 0; most /= 2) {
    Packing thinner = Packer(model, empty, items, most).Run(progress);
    if (thinner.unplaced < best.unplaced) best = std::move(thinner);
  }
  return best;
}

}  // namespace estimator
