// Which CPUs the kubelet picks under distribute-cpus-across-numa. Mirrors pkg/kubelet/cm/cpumanager/cpu_assignment.go.
#pragma once

#include <cstddef>

#include "estimator/admission/cpu_layout.h"
#include "estimator/admission/cpu_options.h"
#include "estimator/admission/effort.h"

namespace estimator {

// Equal shares, in whole cores if the options say so, from as few NUMA nodes as will do, chosen so that what stays free
// is as even as may be. Where that cannot be done, or the effort is exhausted first, the CPUs are packed. There must be
// at least `count` candidates, and still the result may be smaller, as the kubelet's is. Mirrors
// takeByTopologyNUMADistributed.
topology::CpuSet DistributeCpus(const CpuLayout& layout, const topology::CpuSet& candidates, size_t count,
                                const CpuOptions& options, Effort& effort);

// DistributeCpus or PackCpus, as the options say. Mirrors takeByTopology in policy_static.go.
topology::CpuSet TakeByTopology(const CpuLayout& layout, const topology::CpuSet& candidates, size_t count,
                                const CpuOptions& options, Effort& effort);

}  // namespace estimator
