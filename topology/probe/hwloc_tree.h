// What the probe and the XML reader share. Only topology/ sees hwloc.
#pragma once

#include <hwloc.h>

#include <memory>
#include <vector>

#include "topology/machine.h"

namespace topology {

using Hwloc = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

// Not loaded yet. It will keep sockets, L3 caches and cores, whatever the caller's cpuset.
Hwloc StartHwloc(unsigned long more_flags);

std::vector<hwloc_obj*> ObjectsOf(const Hwloc& hwloc, hwloc_obj_type_t type);
CpuSet CpusOf(const hwloc_obj* object);

// A machine with the sockets, L3 groups and cores of a loaded tree.
Machine CpuTopologyOf(const Hwloc& hwloc);

}  // namespace topology
