// How much of a planned node is used, and how much is of no use.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "estimator/packing/item.h"

namespace estimator {

struct Use {
  std::string resource;
  int64_t allocatable = 0;
  int64_t used = 0;
  int64_t stranded = 0;  // What would still be free after the node had taken all the further pods that it can.
};

struct Usage {
  std::vector<Use> node;
  // By NUMA node. Requests that are not pinned count in proportion to what the pinned ones leave.
  std::vector<std::vector<Use>> numa;
};

// The further pods that are tried: one of each shape that was placed, up to the hundred smallest.
std::vector<const Fitting*> Fillers(const NodeModel& model, std::vector<Load> loads);

// Of a node in that state. What is stranded is found by adding pods of the fillers to a copy of it.
Usage UsageOf(const NodeModel& model, const NodeState& state, std::span<const Fitting* const> fillers);

}  // namespace estimator
