#include "estimator/packing/first_fit.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "estimator/judge/verdict.h"
#include "estimator/packing/open_nodes.h"

namespace estimator {
namespace {

// Of full admissions that fail although there seemed to be room: a few seconds' worth, and some more for each item.
// Beyond that, only the newest groups are tried.
constexpr int64_t kRefusalsAllowed = 1'000'000;
constexpr int64_t kRefusalsAllowedPerItem = 10;
constexpr size_t kNewestGroups = 4;

// In the order in which they are packed. Pods that keep each other apart open many nodes, which the rest can share.
enum class Stage : uint8_t { kTargets, kFollowers, kKeptApart, kRest };

Stage StageOf(const Item& item) {
  if (item.IsFollower()) return Stage::kFollowers;
  if (item.IsTarget()) return Stage::kTargets;
  const kube::Pod& pod = *item.demand.pod;
  return pod.anti_affinity.empty() && pod.host_ports.empty() ? Stage::kRest : Stage::kKeptApart;
}

void AddTermsMetBy(const Item& item, TermSet& terms) {
  if (item.IsTarget()) terms |= item.selected_by;
}

// One try at placing what is left of an item.
struct Attempt {
  size_t index;
  const Item& item;
  int64_t left;  // Its pods that have no place yet.
  // The first pod of an item that follows itself has nobody to join, and may go anywhere. These are the terms that it
  // is spared. Once it is placed there are none, and the other pods must join it.
  std::vector<size_t> spared_terms;
  std::optional<bool> fits_empty_node;  // Asked only once a node has refused it.

  bool GoesOn() const { return left > 0 && fits_empty_node.value_or(true); }
  bool IsFirstOfItsKind() const { return !spared_terms.empty(); }
  bool IsSatisfiedBy(const TermSet& met_terms) const {
    return std::ranges::all_of(item.required_terms, [&](size_t term) {
      return met_terms.test(term) || std::ranges::count(spared_terms, term) > 0;
    });
  }
};

class FirstFitPass {
 public:
  FirstFitPass(const PackingTask& task, std::optional<int64_t> target_limit)
      : task_(task), target_limit_(target_limit), met_anywhere_(task.term_count) {
    met_anywhere_.set(kMetOnEveryNode);
    new_node_.nodes.state = task.empty;
    new_node_.free = ResourceVector::FreeOn(task.model, task.empty);
    new_node_.met_terms = met_anywhere_;
    result_.placed.resize(task.items.size());
  }

  Packing Run() && {
    PlaceStage(Stage::kTargets);
    // A follower may be the target that an earlier one lacked.
    bool any_placed = true;
    while (any_placed) any_placed = PlaceStage(Stage::kFollowers) > 0;
    PlaceStage(Stage::kKeptApart);
    PlaceStage(Stage::kRest);

    result_.groups = std::move(open_).TakeGroups();
    for (const NodeGroup& group : result_.groups) result_.nodes += group.count;
    for (size_t i = 0; i < task_.items.size(); ++i) result_.unplaced += PodsLeft(i);
    return std::move(result_);
  }

 private:
  int64_t PodsLeft(size_t index) const { return task_.items[index].workload.wanted - result_.placed[index]; }

  // Returns how many pods it placed, as does the next.
  int64_t PlaceStage(Stage stage) {
    const size_t total = task_.items.size();
    int64_t placed = 0;
    for (size_t i = 0; i < total; ++i) {
      if (StageOf(task_.items[i]) != stage) continue;
      if (task_.progress) task_.progress(std::min(items_tried_, total), total);
      ++items_tried_;
      placed += PlaceItem(i);
    }
    return placed;
  }

  int64_t PlaceItem(size_t index) {
    if (PodsLeft(index) == 0) return 0;
    const Item& item = task_.items[index];
    Attempt attempt{.index = index, .item = item, .left = PodsLeft(index)};
    for (const size_t term : item.required_terms) {
      if (item.IsSelectedBy(term) && !met_anywhere_.test(term)) attempt.spared_terms.push_back(term);
    }
    if (refusals_ > kRefusalsAllowed + (kRefusalsAllowedPerItem * std::ssize(task_.items)))
      result_.skipped_nodes = true;
    if (!attempt.IsSatisfiedBy(met_anywhere_)) return 0;

    PlaceOnOpenNodes(attempt);
    PlaceOnNewNodes(attempt);
    const int64_t placed = PodsLeft(index) - attempt.left;
    result_.placed[index] += placed;
    return placed;
  }

  // The item's shape, if a node that refuses it would refuse any other item of that shape.
  std::optional<size_t> DecidingShape(const Item& item) const {
    if (item.IsFollower() || (item.IsTarget() && target_limit_)) return std::nullopt;
    return item.shape;
  }

  void PlaceOnOpenNodes(Attempt& attempt) {
    const std::optional<size_t> shape = DecidingShape(attempt.item);
    if (!shape || shape != last_shape_) last_block_ = 0;
    last_shape_ = shape;
    const size_t first = result_.skipped_nodes ? open_.block_count() - 1 : last_block_;
    for (size_t i = first; i < open_.block_count() && attempt.GoesOn(); ++i) {
      last_block_ = i;
      GroupBlock& block = open_.block(i);
      if (!attempt.IsSatisfiedBy(block.met_terms) || !block.most_free.Covers(attempt.item.needed)) continue;
      PlaceInBlock(attempt, block);
      if (attempt.left == 0) open_.SplitIfLarge(i);
    }
  }

  void PlaceInBlock(Attempt& attempt, GroupBlock& block) {
    const Item& item = attempt.item;
    std::vector<OpenGroup>& groups = block.groups;
    const size_t first = result_.skipped_nodes ? groups.size() - std::min(groups.size(), kNewestGroups) : 0;
    bool any_room = false;
    for (size_t i = first; i < groups.size() && attempt.GoesOn(); ++i) {
      if (!groups[i].free.Covers(item.needed)) continue;
      any_room = true;
      if (groups[i].refused_shape == item.shape || !attempt.IsSatisfiedBy(groups[i].met_terms)) continue;
      if (PlaceInGroup(attempt, groups, i)) {
        AddTermsMetBy(item, block.met_terms);
      } else {
        NoteRefusal(attempt, groups[i]);
      }
    }
    if (!any_room) block.Tighten();
  }

  // Returns whether it placed any. The nodes that get no pods stay behind as a group of their own, next in the list.
  bool PlaceInGroup(Attempt& attempt, std::vector<OpenGroup>& groups, size_t position) {
    OpenGroup& group = groups[position];
    if (group.nodes.count == 1 && !attempt.IsFirstOfItsKind()) return Fill(attempt, group, 1);  // Spares a copy.
    OpenGroup filled = group;
    if (!Fill(attempt, filled, group.nodes.count)) return false;
    group.nodes.count -= filled.nodes.count;
    if (group.nodes.count == 0) {
      group = std::move(filled);
    } else {
      groups.insert(groups.begin() + static_cast<std::ptrdiff_t>(position), std::move(filled));
    }
    return true;
  }

  void PlaceOnNewNodes(Attempt& attempt) {
    while (attempt.GoesOn() && attempt.IsSatisfiedBy(new_node_.met_terms)) {
      OpenGroup group = new_node_;
      if (!Fill(attempt, group, attempt.left)) return;
      open_.Append(std::move(group));
    }
  }

  // Fills one node, and sets the group's count to as many nodes, up to `most_nodes`, as can be filled just like it.
  // Returns whether it placed any. If not, the group is unchanged, unless the attempt is the first of its kind.
  bool Fill(Attempt& attempt, OpenGroup& group, int64_t most_nodes) {
    const Item& item = attempt.item;
    int64_t most_pods = attempt.left;
    if (target_limit_ && item.IsOnlyTarget()) most_pods = std::min(most_pods, *target_limit_ - group.targets);
    const int64_t on_each = AdmitReplicas(item, most_pods, group.nodes.state);
    if (on_each == 0) return false;

    if (attempt.IsFirstOfItsKind()) {
      // Its pods must all share this one node, so a used node will do only if all of them fit.
      if (on_each < attempt.left && !group.nodes.pods.empty()) return false;
      attempt.spared_terms.clear();
      group.nodes.count = 1;
    } else {
      group.nodes.count = std::min(most_nodes, attempt.left / on_each);
    }
    attempt.left -= on_each * group.nodes.count;

    group.nodes.pods.push_back({.item = attempt.index, .count = on_each});
    group.free = ResourceVector::FreeOn(task_.model, group.nodes.state);
    group.refused_shape.reset();
    if (item.IsOnlyTarget()) group.targets += on_each;
    AddTermsMetBy(item, group.met_terms);
    AddTermsMetBy(item, met_anywhere_);
    return true;
  }

  // Puts up to `most` of the item's pods on one node, and returns how many.
  int64_t AdmitReplicas(const Item& item, int64_t most, NodeState& state) {
    Placer placer(task_.model, state, item.demand);
    int64_t count = 0;
    for (; count < most; ++count) {
      Effort effort(kEffortForOnePod);
      const auto admission = placer.Place(effort);
      if (effort.exhausted()) result_.cut_short = true;
      if (!admission) break;
      if (admission->relied_on_guess) result_.guessed = true;
    }
    return count;
  }

  void NoteRefusal(Attempt& attempt, OpenGroup& group) {
    ++refusals_;
    if (!DecidingShape(attempt.item)) return;
    group.refused_shape = attempt.item.shape;
    // A pod that not even an empty node takes is not worth trying on every other.
    if (attempt.fits_empty_node.has_value()) return;
    Effort effort(kEffortForOnePod);
    attempt.fits_empty_node = Judge(task_.model, task_.empty, attempt.item.demand, effort).fits();
  }

  const PackingTask& task_;
  std::optional<int64_t> target_limit_;
  TermSet met_anywhere_;  // The terms that select a pod on any node.
  OpenGroup new_node_;
  OpenNodes open_;
  Packing result_;
  size_t items_tried_ = 0;
  int64_t refusals_ = 0;
  // No block before this one takes this shape, so a run of like items does not search them again and again.
  std::optional<size_t> last_shape_;
  size_t last_block_ = 0;
};

}  // namespace

Packing FirstFit(const PackingTask& task, std::optional<int64_t> target_limit) {
  return FirstFitPass(task, target_limit).Run();
}

}  // namespace estimator
