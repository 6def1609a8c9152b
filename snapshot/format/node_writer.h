#pragma once

#include "base/format/fwd.h"
#include "kube/objects/node.h"

namespace snapshot {

// A Node manifest of what decides admission. ReadNode gives the same from it, but for the UID, the boot id and how to
// reach the kubelet.
Json ToJson(const kube::Node& node);

}  // namespace snapshot
