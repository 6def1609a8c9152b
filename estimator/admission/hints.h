// The topology manager: picks one mask from what each resource could use.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "estimator/admission/masks.h"

namespace estimator {

// The masks that one resource accepts. The kubelet lists them all; this describes them.
struct Hints {
  Mask open = 0;  // Any subset of these that covers the needs.
  std::vector<Need> needs;
  std::vector<Mask> exact;  // And these, which lie outside of it.
  int preferred_width = 0;

  bool Accepts(Mask mask) const;
  bool empty() const { return exact.empty() && !Accepts(open); }
  // The narrowest, and of those the smallest, that includes `required`; 0 if none.
  Mask Narrowest(Mask required, Effort& effort) const;
};

enum class Policy : uint8_t { kNone, kBestEffort, kRestricted, kSingleNumaNode };

struct TopologyManager {
  Policy policy = Policy::kNone;
  Mask all_nodes = 0;
  // Between each pair of nodes, where prefer-closest-numa-nodes is on; else empty.
  std::vector<std::vector<unsigned>> distances;
};

struct Alignment {
  Mask mask = 0;  // 0: no particular nodes.
  bool preferred = false;
  bool admitted = true;
};

// A resource without an opinion is left out of `hints`. If the effort is used up, the result may not be the kubelet's.
Alignment Align(const TopologyManager& manager, std::span<const Hints> hints, Effort& effort);

}  // namespace estimator
