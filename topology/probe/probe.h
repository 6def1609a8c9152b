// Discovers the hardware. `root` is "/" for this machine, or a folder that holds a copy of another's /sys and /proc.
// The result does not depend on the caller's cpuset or affinity.
#pragma once

#include <vector>

#include "base/files.h"
#include "topology/machine.h"

namespace topology {

// Fails as unavailable if the CPUs or the memory cannot be read. What a device does not tell is left empty.
// Sets an environment variable when `root` differs from the last call's, so make the first call before starting
// threads.
Machine Probe(const Path& root);

// Probes again, but repeats the slow walk over CPUs only if the online ones have changed.
Machine Reprobe(const Path& root, const Machine& previous);

// A few cheap readings that change with what no event announces: hugepages set by sysctl, and interfaces and links as
// a pod sees them.
std::string QuickLook(const Path& root, const Machine& machine);

// The folders in which a write means that the hardware may have changed. The kernel sends no uevent for hugepages.
std::vector<Path> FoldersToWatch(const Path& root, const Machine& machine);

}  // namespace topology
