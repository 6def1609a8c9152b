// What is said of the node as a whole in attributes of its first Socket zone. It is worked out from the merged report.
#pragma once

#include <string_view>

#include "cnr/report.h"
#include "snapshot/snapshot.h"

namespace reporters {

// Whether it is one of those attributes.
bool IsNodeAttribute(std::string_view name);

// Takes them out of the zones, where only an outside reporter can have put them.
void RemoveNodeAttributes(cnr::Zones& zones);

// Adds the admission state, and the free amounts that `kubectl get kcnr` shows, and returns those attributes. The zones
// must have the kubelet's report of this snapshot.
cnr::Strings AddNodeAttributes(const snapshot::Snapshot& snapshot, cnr::Zones& zones);

}  // namespace reporters
