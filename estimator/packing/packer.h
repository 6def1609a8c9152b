// First fit. Nodes that hold the same pods are one group and are filled as one, so replicas cost next to nothing.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "estimator/packing/item.h"

namespace estimator {

struct Placement {
  size_t item = 0;
  int64_t count = 0;
};

struct NodeGroup {
  int64_t count = 0;
  std::vector<Placement> pods;  // On each node, in the order of their admission.
  NodeState state;
};

struct Packing {
  std::vector<NodeGroup> groups;
  std::vector<int64_t> placed;  // By item.
  int64_t nodes = 0;
  int64_t unplaced = 0;
  bool skipped_nodes = false;  // So many nodes refused pods that only the newest were tried for the rest.
  bool cut_short = false;      // A search among NUMA nodes was.
  bool guessed = false;        // At the kubelet's choice of devices.
};

// Told how many items have been placed, and of how many.
using Progress = std::function<void(size_t done, size_t total)>;

// `empty` is each node before its first pod. Items that seek or are sought go first, then those that keep apart.
// Where the sought leave the seekers no room, they are spread more thinly.
Packing Pack(const NodeModel& model, const NodeState& empty, std::span<const Item> items, const Progress& progress);

}  // namespace estimator
