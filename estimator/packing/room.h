// A quick test that rules out most nodes for a pod before the full admission is tried. It never rules out a node that
// would admit the pod.
#pragma once

#include <cstdint>
#include <vector>

#include "estimator/judge/demand.h"

namespace estimator {

// Exclusive CPUs, then each type of pinned memory, then each device resource.
using NumaAmounts = std::vector<int64_t>;

std::vector<NumaAmounts> FreeByNuma(const Managers& managers, const FreeResources& stock);

// The parts of the pod that are each certain to be given on a single NUMA node, and that it holds for life.
std::vector<NumaAmounts> AlignedParts(const Managers& managers, const PodRequest& ask);

// What a node has free or a pod needs: amounts for the whole node, followed by a row of amounts for each NUMA node.
class Room {
 public:
  Room() = default;
  Room(const NodeModel& model, const NodeState& state);
  // It has one row, for the pod's largest aligned part.
  Room(const NodeModel& model, const Demand& demand);

  bool Covers(const Room& need) const;
  // Makes this, with one row, cover all that it did and all that `other` does.
  void Raise(const Room& other);

 private:
  std::vector<int64_t> amounts_;
  size_t whole_ = 0;
  size_t row_ = 0;
};

}  // namespace estimator
