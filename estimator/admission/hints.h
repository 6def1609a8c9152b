#pragma once

#include <span>
#include <vector>

#include "estimator/admission/mask_search.h"

namespace estimator {

// The masks that one resource accepts. The kubelet lists them all, as a []TopologyHint
// (pkg/kubelet/cm/topologymanager/topology_manager.go); this describes them.
struct Hints {
  Mask open = 0;  // It accepts any subset of these nodes that covers the needs,
  std::vector<Need> needs;
  std::vector<Mask> exact;        // and just these masks, which lie outside of `open`.
  int preferred_width = 0;        // An accepted mask of this width is a preferred hint,
  std::span<const Mask> sockets;  // and under align-by-socket so is one that touches just so many of these:
  int preferred_sockets = 0;

  bool Prefers(Mask mask) const;  // Of a mask that it accepts.
  bool Accepts(Mask mask) const;
  bool empty() const { return exact.empty() && !Accepts(open); }
  // The narrowest accepted mask that includes `required`; 0 if there is none.
  Mask Narrowest(Mask required, Effort& effort) const;
};

}  // namespace estimator
