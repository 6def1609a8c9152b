// Which pods go on which nodes.
#pragma once

#include <cstddef>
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

// Nodes that hold the same pods.
struct NodeGroup {
  int64_t count = 0;
  std::vector<Placement> pods;  // On each node, in the order of their admission.
  NodeState state;              // Of each node. It points to the items' pods.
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

// Told how many items have been placed, and of how many. May be empty.
using Progress = std::function<void(size_t done, size_t total)>;

// What is to be packed, and onto what.
struct PackingTask {
  const NodeModel& model;
  const NodeState& empty;  // Each node before its first pod.
  std::span<const Item> items;
  size_t term_count;  // The size of a TermSet.
  const Progress& progress;
};

}  // namespace estimator
