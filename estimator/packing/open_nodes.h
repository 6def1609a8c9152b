// The nodes that a packing has opened so far, arranged so that a search can pass over many at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "estimator/packing/packing.h"

namespace estimator {

// A group of nodes that may get more pods. The members speak of each one of its nodes.
struct OpenGroup {
  NodeGroup nodes;
  ResourceVector free;
  TermSet met_terms;                    // Those that select one of its pods.
  int64_t targets = 0;                  // How many of its pods are targets and not followers.
  std::optional<size_t> refused_shape;  // One that it has refused since it last changed.
};

// Neighbouring groups. What does not pass the block's summary passes none of them.
struct GroupBlock {
  std::vector<OpenGroup> groups;
  ResourceVector most_free;  // At least that of each group, which only shrinks.
  TermSet met_terms;         // At least those of each group.

  // Lowers `most_free` to what the groups have now.
  void Tighten();
};

// Groups stay in the order in which their nodes were opened.
class OpenNodes {
 public:
  size_t block_count() const { return blocks_.size(); }
  GroupBlock& block(size_t position) { return blocks_[position]; }

  void Append(OpenGroup group);
  // Groups split as they are filled, so a block grows. Splitting it moves every later block up by one.
  void SplitIfLarge(size_t position);
  std::vector<NodeGroup> TakeGroups() &&;

 private:
  std::vector<GroupBlock> blocks_;
};

}  // namespace estimator
