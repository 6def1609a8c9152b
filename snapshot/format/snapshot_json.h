// The NodeSnapshot, version 1: the format of `cnr-agent snapshot` and of GET /v1/snapshot. This folder holds all of it.
//
//   kind, version, nodeName, taken, assumptions, sources, cnr   here
//   machine                                                     machine_json.h
//   kubelet                                                     state_json.h
//   node                                                        node_writer.h, in the form of a Node
//   pods                                                        pod_writer.h, in the form of Pods
//   kubeletConfig, kubeletConfigConfirmed                       in the form of a KubeletConfiguration
#pragma once

#include "base/format/fwd.h"
#include "snapshot/snapshot.h"

namespace snapshot {

// The snapshot must have the kubelet's state. What is written is what decides a pod's admission: no pod that has
// finished, and no environment variables, commands, images or secrets.
Json ToJson(const Snapshot& snapshot);

// The result has a kubelet's state and configuration. Fails as bad input, naming the field.
Snapshot ReadSnapshot(JsonView json);

}  // namespace snapshot
