#pragma once

#include "base/format/json.h"
#include "kube/objects/pod.h"

namespace snapshot {

// A Pod manifest of just the fields that are kept. ReadSavedPod gives the same pod from it, but for:
//  - the constraints that only the scheduler checks, and the node's name, since the pod is bound;
//  - `admitted` and `rejection`, which only the audit of a live node reads;
//  - `arrival`, once the kubelet has acknowledged the pod.
Json ToJson(const kube::Pod& pod);
kube::Pod ReadSavedPod(JsonView json);

}  // namespace snapshot
