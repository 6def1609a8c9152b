// What is said of the node as a whole in attributes of its first Socket zone. It is worked out from the merged report.
#pragma once

#include <string_view>

#include "cnr/report.h"
#include "snapshot/snapshot.h"

namespace reporters {

// Whether it is one of those attributes.
bool IsNodeAttribute(std::string_view name);

// Sets the admission state, and the free amounts that `kubectl get kcnr` shows, if `allocations_reported` and the
// kubelet's state is known. In any case it removes what outside reporters have put under those names.
void SetNodeAttributes(const snapshot::Snapshot& snapshot, bool allocations_reported, cnr::Zones& zones);

}  // namespace reporters
