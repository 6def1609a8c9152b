#pragma once

#include "base/format/json.h"
#include "kube/objects/pod.h"

namespace snapshot {

// A Pod manifest of just the fields that are kept. ReadSavedPod gives the same pod from it, but for:
//  - the constraints that only the scheduler checks, and the node's name, since the pod is bound;
//  - `admitted`, `rejection` and `controller`, which only the audit of a live node reads;
//  - `arrival`, once the kubelet has acknowledged the pod, unless it may yet have to be simulated.
Json ToJson(const kube::Pod& pod, bool may_be_simulated = false);
kube::Pod ReadSavedPod(JsonView json);

}  // namespace snapshot
