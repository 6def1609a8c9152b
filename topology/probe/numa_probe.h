#pragma once

#include <vector>

#include "base/files.h"
#include "topology/machine.h"

namespace topology {

// The NUMA nodes of a machine whose sockets are known. A kernel without NUMA gives one node, 0, with everything.
// They do not come from hwloc: it hides some nodes, and a node's cpuset there means "near", not "owns".
std::vector<NumaNode> ProbeNumaNodes(const Path& root, const Machine& machine);

Path NumaFolder(const Path& root, NumaId id);
Path MachineHugepageFolder(const Path& root);

}  // namespace topology
