// A quick test that rules out most nodes for a pod before the full admission is tried. It never rules out a node that
// would admit the pod.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "estimator/judge/demand.h"

namespace estimator {

// What a node has free or a pod needs: amounts for the whole node, followed by rows of NumaAmounts.
class ResourceVector {
 public:
  // It has a row for each NUMA node.
  static ResourceVector FreeOn(const NodeModel& model, const NodeState& state);
  // It has one row, for the pod's largest aligned part.
  static ResourceVector NeededBy(const NodeModel& model, const Demand& demand);

  // This need, but of CPUs, memory and pods at least that share of a node: of what is free in `state`, if it is given.
  ResourceVector WithShareOf(const NodeModel& model, const NodeState* state, double share) const;

  // Whether the whole node has enough, and one of the rows has enough for the needed row.
  bool Covers(const ResourceVector& needed) const;
  // Makes this, with one row, cover all that it did and all that `other` does. It must be empty or have one row.
  void RaiseTo(const ResourceVector& other);

 private:
  std::span<const int64_t> OfWholeNode() const { return std::span(amounts_).first(node_resources_); }
  std::span<const int64_t> RowAt(size_t start) const { return std::span(amounts_).subspan(start, columns_); }

  std::vector<int64_t> amounts_;
  size_t node_resources_ = 0;
  size_t columns_ = 0;
};

}  // namespace estimator
