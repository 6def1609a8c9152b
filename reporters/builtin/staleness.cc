#include "reporters/builtin/staleness.h"

#include <algorithm>

namespace reporters {

bool NeedsComposing(std::span<const Reporter> reporters, const snapshot::Snapshot* before,
                    const snapshot::Snapshot& after) {
  if (before == nullptr || before->revision != after.revision) return true;
  // A pod stays the same object until it changes.
  if (before->pods == after.pods) return false;
  return std::ranges::any_of(reporters, [&](const Reporter& reporter) {
    return reporter.affected_by_pods == nullptr || reporter.affected_by_pods(*before, after);
  });
}

}  // namespace reporters
