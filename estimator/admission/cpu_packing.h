// Which CPUs the kubelet picks out of some candidates by default. Mirrors pkg/kubelet/cm/cpumanager/cpu_assignment.go.
#pragma once

#include <cstddef>
#include <vector>

#include "estimator/admission/cpu_layout.h"
#include "estimator/admission/cpu_options.h"

namespace estimator {

// Whole NUMA nodes and sockets, then perhaps L3 caches, then whole cores, then threads; always from the unit with the
// fewest candidates first. Of the options it heeds `by_cache` and `across_cores`. There must be at least `count`
// candidates. Mirrors takeByTopologyNUMAPacked.
topology::CpuSet PackCpus(const CpuLayout& layout, const topology::CpuSet& candidates, size_t count,
                          const CpuOptions& options = {});

// The positions in `layout.numa_nodes()` of those that have candidates, in packing order. Mirrors
// sortAvailableNUMANodes.
std::vector<size_t> NumaOrder(const CpuLayout& layout, const topology::CpuSet& candidates);

}  // namespace estimator
