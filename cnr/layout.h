// Where each part of a machine stands in the tree of zones, so that all reporters agree.
#pragma once

#include <optional>

#include "cnr/report.h"
#include "topology/machine.h"

namespace cnr {

Zone& SocketZone(Zones& zones, topology::SocketId id);

// Under the lowest of its sockets. A node without CPUs stands at the root, where Katalyst's scheduler does not look.
Zone& NumaZone(Zones& zones, const topology::Machine& machine, const topology::NumaNode& node);

// A cache that spans NUMA nodes stands under each, with the CPUs that it has there.
Zone& L3Zone(Zone& numa, const topology::L3Cache& cache);

// A NIC stands under its socket, anything else under its NUMA node. Where that is not known, it stands higher.
Zone& DeviceZone(Zones& zones, const topology::Machine& machine, const topology::PciDevice& device);

// The level for what is on that NUMA node. For an unknown one it is the machine's only socket, or else the root.
Zones& LevelOf(Zones& zones, const topology::Machine& machine, std::optional<topology::NumaId> numa);

kube::ResourceList CpuCount(size_t cpus);

}  // namespace cnr
