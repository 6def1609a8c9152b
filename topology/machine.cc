#include "topology/machine.h"

#include <algorithm>

namespace topology {

Bytes NumaNode::OrdinaryMemory() const {
  Bytes rest = memory;
  for (const auto& [size, pages] : hugepages) rest -= size * pages;
  return std::max<Bytes>(rest, 0);
}

CpuSet Machine::Cpus() const {
  CpuSet cpus;
  for (const Socket& socket : sockets) cpus |= socket.cpus;
  return cpus;
}

Bytes Machine::Memory() const {
  Bytes total = 0;
  for (const NumaNode& node : numa_nodes) total += node.memory;
  return total;
}

const NumaNode* Machine::FindNuma(NumaId id) const {
  const auto found = std::ranges::find(numa_nodes, id, &NumaNode::id);
  return found == numa_nodes.end() ? nullptr : &*found;
}

std::vector<SocketId> Machine::SocketsOf(const CpuSet& cpus) const {
  std::vector<SocketId> ids;
  for (const Socket& socket : sockets) {
    if (socket.cpus.Overlaps(cpus)) ids.push_back(socket.id);
  }
  return ids;
}

std::map<std::string_view, const PciDevice*> Machine::DevicesByName() const {
  std::map<std::string_view, const PciDevice*> by_name;
  for (const PciDevice& pci : devices) {
    for (const std::string* name : {&pci.address, &pci.name, &pci.uuid}) by_name[*name] = &pci;
    for (const std::string& function : pci.virtual_functions) by_name[function] = &pci;
  }
  return by_name;
}

}  // namespace topology
