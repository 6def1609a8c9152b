#pragma once

#include <vector>

#include "base/files.h"
#include "topology/machine.h"

namespace topology {

// NICs, GPUs and NVMe drives, found by PCI class so that the driver does not matter. Sorted by address.
// Reads sysfs attributes only: hwloc's PCI walk reads configuration space, which wakes sleeping devices.
std::vector<PciDevice> ProbePciDevices(const Path& root, const std::vector<NumaNode>& nodes);

// Of any PCI device, whatever its class. Nothing if it is not there, or its NUMA node is unknown.
std::optional<NumaId> NumaOfPciDevice(const Path& root, const std::string& address, const std::vector<NumaNode>& nodes);

}  // namespace topology
