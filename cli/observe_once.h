#pragma once

#include <memory>
#include <vector>

#include "agent/settings.h"

namespace cli {

// Reads this machine once, with no agent running. The cluster is asked only where there is a kubelet, so a laptop's
// KUBECONFIG does not matter. With a `sysroot`, it is that machine's hardware alone.
std::shared_ptr<const snapshot::Snapshot> ObserveOnce(const agent::Settings& settings, const Path& sysroot = {});

// What the drop-in files say of that node now.
std::vector<reporters::Contribution> ReadDropInsOnce(const agent::Settings& settings,
                                                     const snapshot::Snapshot& snapshot);

}  // namespace cli
