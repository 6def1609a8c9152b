#include "estimator/admission/hints.h"

#include <algorithm>

namespace estimator {

bool Hints::Accepts(Mask mask) const {
  if (mask == 0) return false;
  if (Within(mask, open)) return Covers(mask, needs);
  return std::ranges::find(exact, mask) != exact.end();
}

Mask Hints::Narrowest(Mask required, Effort& effort) const {
  Mask best = NarrowestCovering(open, required, needs, effort);
  for (const Mask mask : exact) {
    if (Within(required, mask) && (best == 0 || IsNarrower(mask, best))) best = mask;
  }
  return best;
}

}  // namespace estimator
