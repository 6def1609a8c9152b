#pragma once

#include <span>

#include "reporters/builtin/reporter.h"
#include "snapshot/snapshot.h"

namespace reporters {

// Whether `reporters` may say anything of `after` that they did not say of `before`, which is null for the first
// snapshot. Most pod events change nothing that is published, and this spares them a composition. Pure.
bool NeedsComposing(std::span<const Reporter> reporters, const snapshot::Snapshot* before,
                    const snapshot::Snapshot& after);

}  // namespace reporters
