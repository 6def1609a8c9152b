#include "cnr/layout.h"

namespace reporters {

cnr::Zone& SocketZone(cnr::Zones& zones, topology::SocketId id) {
  return zones[{cnr::kSocketZone, std::to_string(id)}];
}

cnr::Zone& NumaZone(cnr::Zones& zones, const topology::Machine& machine, const topology::NumaNode& node) {
  const auto sockets = machine.SocketsOf(node.cpus);
  cnr::Zones& level = sockets.empty() ? zones : SocketZone(zones, sockets.front()).children;
  return level[{cnr::kNumaZone, std::to_string(node.id)}];
}

cnr::Zone& L3Zone(cnr::Zone& numa, const topology::CpuGroup& cache) {
  return numa.children[{cnr::kL3Zone, std::to_string(cache.id)}];
}

kube::ResourceList CpuCount(size_t cpus) { return {{kube::kCpu, kube::Quantity::Count(static_cast<int64_t>(cpus))}}; }

}  // namespace reporters
