// The counters of the machine as a whole. `root` holds sys/ and proc/. Each fails if its file cannot be read.
#pragma once

#include "base/files.h"
#include "reporters/usage/sample.h"

namespace reporters {

std::map<topology::CpuId, CpuTicks> ReadCpuTicks(const Path& root);
std::map<topology::NumaId, NumaMemory> ReadNumaMemory(const Path& root, const topology::Machine& machine);

// The "some" line's `average`, such as "avg10", of /proc/pressure/`resource`. Nothing on a kernel without PSI.
std::optional<double> ReadStall(const Path& root, const char* resource, std::string_view average);

// Since boot, because the machine was short of memory. What a cgroup at its own limit scans does not count.
// Nothing where there is no proc/vmstat.
std::optional<int64_t> ReadPagesScanned(const Path& root);

}  // namespace reporters
