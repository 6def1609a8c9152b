#include "estimator/admission/hint_intersection.h"

#include <algorithm>
#include <array>

namespace estimator {
namespace {

// No more than this many of `candidates` can leave `mask` with the need still covered.
int MostToSpare(Mask mask, Mask candidates, const Need& need) {
  std::array<int64_t, kMaxNumaNodes> loss_by_node{};
  int64_t slack = -need.amount;
  for (const Supply& supply : need.supply) {
    const Mask nodes = supply.nodes & mask;
    if (nodes != 0) slack += supply.amount;
    if (Width(nodes) == 1) loss_by_node.at(Lowest(nodes)) += supply.amount;
  }
  std::vector<int64_t> losses;
  for (const size_t node : NodesIn(candidates)) losses.push_back(loss_by_node.at(node));
  std::ranges::sort(losses);
  int count = 0;
  for (const int64_t loss : losses) {
    slack -= loss;
    if (slack >= 0) ++count;
  }
  return count;
}

bool HasUseFor(const Hints& hints, size_t node) {
  const auto is_there = [node](const Supply& supply) { return HasNode(supply.nodes, node) && supply.amount > 0; };
  return std::ranges::any_of(
      hints.needs, [&](const Need& need) { return need.amount > 0 && std::ranges::any_of(need.supply, is_there); });
}

}  // namespace

bool HintIntersection::CanBe(Mask target) {
  target_ = target;
  return ChooseFrom(0);
}

// Starts this resource, and each later one, at all of its open nodes or at one of its exact masks.
bool HintIntersection::ChooseFrom(size_t resource) {
  if (resource == hints_.size()) {
    // Two quick tests, one sufficient and one necessary, spare most of the searches.
    if (OneCanDropSurplus()) return true;
    return AllMayDropSurplus() && DropSurplus();
  }
  const Hints& hints = hints_[resource];
  if (hints.Accepts(hints.open) && Choose(resource, hints.open)) return true;
  return std::ranges::any_of(hints.exact, [&](Mask mask) { return Choose(resource, mask); });
}

bool HintIntersection::Choose(size_t resource, Mask mask) {
  if (!effort_.Spend() || !Within(target_, mask)) return false;
  chosen_[resource] = mask;
  return ChooseFrom(resource + 1);
}

bool HintIntersection::OneCanDropSurplus() {
  const Mask surplus = Surplus();
  for (size_t resource = 0; resource < hints_.size(); ++resource) {
    if (!effort_.Spend(2)) return false;
    if (CanDrop(resource, surplus)) return true;
  }
  return false;
}

// Counts as if each resource could drop its poorest nodes, and no two chose the same.
bool HintIntersection::AllMayDropSurplus() {
  const Mask surplus = Surplus();
  int most = 0;
  for (size_t resource = 0; resource < hints_.size(); ++resource) {
    if (!effort_.Spend(4)) break;
    if (!CanShrink(resource)) continue;
    int spare = Width(surplus);
    for (const Need& need : hints_[resource].needs)
      spare = std::min(spare, MostToSpare(chosen_[resource], surplus, need));
    most += spare;
  }
  return most >= Width(surplus);
}

// Each node of the surplus must be dropped by some resource that can do without it.
bool HintIntersection::DropSurplus() {
  const Mask surplus = Surplus();
  if (surplus == 0) return true;
  const size_t node = Lowest(surplus);
  // A resource that has no use for the node loses nothing by dropping it, so no other need be tried.
  for (size_t resource = 0; resource < hints_.size(); ++resource) {
    if (CanShrink(resource) && !HasUseFor(hints_[resource], node)) return DropAndGoOn(resource, node);
  }
  for (size_t resource = 0; resource < hints_.size(); ++resource) {
    if (!effort_.Spend(2)) return false;
    if (CanDrop(resource, Bit(node)) && DropAndGoOn(resource, node)) return true;
  }
  return false;
}

bool HintIntersection::DropAndGoOn(size_t resource, size_t node) {
  if (!effort_.Spend()) return false;
  chosen_[resource] &= ~Bit(node);
  const bool reached = DropSurplus();
  chosen_[resource] |= Bit(node);
  return reached;
}

Mask HintIntersection::Surplus() const {
  Mask surplus = ~target_;
  for (const Mask mask : chosen_) surplus &= mask;
  return surplus;
}

bool HintIntersection::CanDrop(size_t resource, Mask nodes) const {
  return CanShrink(resource) && Covers(chosen_[resource] & ~nodes, hints_[resource].needs);
}

}  // namespace estimator
