#pragma once

#include <map>

#include "snapshot/snapshot.h"

namespace reporters {

using ResourcesByNuma = std::map<topology::NumaId, kube::ResourceList>;

// The CPUs, memory and hugepages that each NUMA node has for pods, never above its capacity. A static manager's
// figures are taken as they are. With a manager off, each node gives up a share of the reservations in proportion to
// what it has, and the shares add up exactly. Fails if the reservations are needed and unknown.
ResourcesByNuma AllocatableByNuma(const snapshot::Snapshot& snapshot, const kube::KubeletState& state);

// The CPUs that the kubelet names as reserved. Empty where it reserves an amount and no particular ones.
topology::CpuSet ReservedCpus(const snapshot::Snapshot& snapshot, const kube::KubeletState& state);

}  // namespace reporters
