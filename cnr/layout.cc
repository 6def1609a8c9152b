#include "cnr/layout.h"

namespace cnr {

Zone& SocketZone(Zones& zones, topology::SocketId id) { return zones[{kSocketZone, std::to_string(Number(id))}]; }

Zone& NumaZone(Zones& zones, const topology::Machine& machine, const topology::NumaNode& node) {
  const auto sockets = machine.SocketsOf(node.cpus);
  Zones& level = sockets.empty() ? zones : SocketZone(zones, sockets.front()).children;
  return level[{kNumaZone, std::to_string(Number(node.id))}];
}

Zone& L3Zone(Zone& numa, const topology::L3Cache& cache) {
  return numa.children[{kL3Zone, std::to_string(Number(cache.id))}];
}

kube::ResourceList CpuCount(size_t cpus) { return {{kube::kCpu, kube::Quantity::Count(static_cast<int64_t>(cpus))}}; }

}  // namespace cnr
