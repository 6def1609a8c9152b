#pragma once

#include "base/format/json.h"
#include "kube/objects/pod.h"

namespace snapshot {

// A Pod manifest of just the fields that are kept, from which ReadPod gives the same but for the scheduler's
// constraints.
Json ToJson(const kube::Pod& pod);

}  // namespace snapshot
