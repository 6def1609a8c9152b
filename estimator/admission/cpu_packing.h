// Which CPUs the kubelet picks out of some candidates. There must be enough of them.
#pragma once

#include <cstddef>
#include <vector>

#include "estimator/admission/cpu_layout.h"
#include "estimator/admission/masks.h"

namespace estimator {

// Whole nodes and sockets, then whole cores, then threads, always from the fullest unit first.
topology::CpuSet PackCpus(const CpuLayout& layout, const topology::CpuSet& candidates, size_t count, bool by_cache);

// Equal shares, in multiples of `chunk`, from as few NUMA nodes as will do: distribute-cpus-across-numa.
topology::CpuSet DistributeCpus(const CpuLayout& layout, const topology::CpuSet& candidates, size_t count, size_t chunk,
                                Effort& effort);

// The positions in `layout.numa_nodes()` of those that have candidates, in packing order.
std::vector<size_t> NumaOrder(const CpuLayout& layout, const topology::CpuSet& candidates);

}  // namespace estimator
