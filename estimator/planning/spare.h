// Spare nodes, for the loss of others.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "estimator/packing/packer.h"

namespace estimator {

struct Loss {
  std::vector<size_t> groups;  // One node of each. A group may stand more than once.
  int64_t pods = 0;
  int64_t spares_used = 0;
  std::map<size_t, int64_t> homeless;  // By item, the pods that find no room however many nodes are added.
};

struct SpareSearch {
  Loss worst;  // It leaves the most pods without room, then uses the most spare nodes, then has the most to move.
  std::map<size_t, int64_t> homeless;  // By item, the most of any loss.
  int64_t losses_tried = 0;
  bool is_exhaustive = true;
};

// Adds empty nodes to the board until the pods of any `at_once` nodes would find room on the others. Any node of a kind
// may be lost, and those that exist if `may_be_lost` says so of their site.
SpareSearch AddSpareNodes(Packing& packing, int64_t at_once, const std::vector<bool>& may_be_lost,
                          const Progress& progress);

}  // namespace estimator
