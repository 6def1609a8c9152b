// From the snapshot that the sources give to one on which pods can be judged.
#pragma once

#include "base/format/fwd.h"
#include "snapshot/snapshot.h"

namespace estimator {

// The result has a kubelet's state and configuration: a machine without a kubelet becomes an empty node with static
// managers, and its assumptions say so. Fails as unavailable if a source has never been read, or if the kubelet is
// ignored, since a node that may be full must not pass for an empty one.
snapshot::Snapshot PrepareForJudging(snapshot::Snapshot observed);

// Adds what a CustomNodeResource says, where the snapshot does not say it yet. An absent object says that there are no
// taints and nothing is reclaimed.
void AddCnr(JsonView object, snapshot::Snapshot& snapshot);

}  // namespace estimator
