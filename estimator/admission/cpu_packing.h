// Which CPUs the kubelet picks out of some candidates by default. Mirrors pkg/kubelet/cm/cpumanager/cpu_assignment.go.
#pragma once

#include <cstddef>
#include <vector>

#include "estimator/admission/cpu_layout.h"

namespace estimator {

// Whole NUMA nodes and sockets, then with `by_cache` L3 caches, then whole cores, then threads; always from the unit
// with the fewest candidates first. There must be at least `count` candidates. Mirrors takeByTopologyNUMAPacked.
topology::CpuSet PackCpus(const CpuLayout& layout, const topology::CpuSet& candidates, size_t count, bool by_cache);

// The positions in `layout.numa_nodes()` of those that have candidates, in packing order. Mirrors
// sortAvailableNUMANodes.
std::vector<size_t> NumaOrder(const CpuLayout& layout, const topology::CpuSet& candidates);

}  // namespace estimator
