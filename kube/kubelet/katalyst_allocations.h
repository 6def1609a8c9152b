// What Katalyst's own allocator has given to pods. It tells amounts on NUMA nodes, and no CPU ids.
#pragma once

#include <map>
#include <string>

#include "kube/kubelet/state.h"
#include "kube/objects/pod.h"

namespace kube {

using AmountsByNuma = std::map<topology::NumaId, ResourceList>;
// Its List. For a pod that shares a pool, the amounts are those of the whole pool.
using KatalystList = std::map<PodName, AmountsByNuma>;
// By the pod's UID.
using KatalystAllocations = std::map<std::string, AmountsByNuma>;

// Whether that allocator keeps CPUs of a NUMA node for it, and it has not ended.
bool IsBoundByKatalyst(const Pod& pod);

// For each such pod, what `list` says. The allocator leaves out what it cannot read at the moment, so where it says
// nothing, what was known `before` stands.
KatalystAllocations AllocationsOf(const Pods& pods, const KatalystList& list, const KatalystAllocations& before);

}  // namespace kube
