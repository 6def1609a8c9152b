#include "estimator/admission/hints.h"

#include <algorithm>

namespace estimator {

bool Hints::Accepts(Mask mask) const {
  if (mask == 0) return false;
  if (Within(mask, open)) return Covers(mask, needs);
  return std::ranges::find(exact, mask) != exact.end();
}

// Mirrors isHintSocketAligned in pkg/kubelet/cm/cpumanager/policy_static.go.
bool Hints::Prefers(Mask mask) const {
  if (Width(mask) == preferred_width) return true;
  const auto touched = std::ranges::count_if(sockets, [mask](Mask socket) { return (socket & mask) != 0; });
  return !sockets.empty() && touched == preferred_sockets;
}

Mask Hints::Narrowest(Mask required, Effort& effort) const {
  Mask best = NarrowestCovering(open, required, needs, effort);
  for (const Mask mask : exact) {
    if (Within(required, mask) && (best == 0 || IsNarrower(mask, best))) best = mask;
  }
  return best;
}

}  // namespace estimator
