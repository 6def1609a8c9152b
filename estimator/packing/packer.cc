#include "estimator/packing/packer.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "estimator/packing/first_fit.h"

namespace estimator {
namespace {

bool LeavesOutFollowers(const Packing& packing, std::span<const Item> items) {
  for (size_t i = 0; i < items.size(); ++i) {
    if (items[i].IsFollower() && packing.placed[i] < items[i].workload.wanted) return true;
  }
  return false;
}

int64_t MostTargetsOnOneNode(const Packing& packing, std::span<const Item> items) {
  int64_t most = 0;
  for (const NodeGroup& group : packing.groups) {
    int64_t targets = 0;
    for (const Placement& pods : group.pods) {
      if (items[pods.item].IsOnlyTarget()) targets += pods.count;
    }
    most = std::max(most, targets);
  }
  return most;
}

}  // namespace

Packing Pack(const PackingTask& task) {
  Packing best = FirstFit(task, std::nullopt);
  for (int64_t limit = MostTargetsOnOneNode(best, task.items) / 2; limit > 0; limit /= 2) {
    if (!LeavesOutFollowers(best, task.items)) break;
    Packing thinner = FirstFit(task, limit);
    if (thinner.unplaced < best.unplaced) best = std::move(thinner);
  }
  return best;
}

}  // namespace estimator
