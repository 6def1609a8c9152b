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

Zones& LevelOf(Zones& zones, const topology::Machine& machine, std::optional<topology::NumaId> numa) {
  if (const topology::NumaNode* node = numa ? machine.FindNuma(*numa) : nullptr)
    return NumaZone(zones, machine, *node).children;
  const auto sockets = machine.SocketsOf(machine.Cpus());
  return sockets.size() == 1 ? SocketZone(zones, sockets.front()).children : zones;
}

Zone& DeviceZone(Zones& zones, const topology::Machine& machine, const topology::PciDevice& device) {
  using topology::DeviceKind;
  if (device.kind != DeviceKind::kNic)
    return LevelOf(zones, machine, device.numa)[{device.kind == DeviceKind::kGpu ? "GPU" : "Storage", device.name}];
  const ZoneId id{"NIC", device.name};
  const topology::NumaNode* node = device.numa ? machine.FindNuma(*device.numa) : nullptr;
  if (node == nullptr) return LevelOf(zones, machine, std::nullopt)[id];
  const auto sockets = machine.SocketsOf(node->cpus);
  return sockets.empty() ? zones[id] : SocketZone(zones, sockets.front()).children[id];
}

kube::ResourceList CpuCount(size_t cpus) { return {{kube::kCpu, kube::Quantity::Count(static_cast<int64_t>(cpus))}}; }

}  // namespace cnr
