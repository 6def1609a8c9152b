#include "kube/kubelet/state.h"

#include <algorithm>

namespace kube {

Holding& Holding::operator+=(const Holding& other) {
  cpus |= other.cpus;
  memory.insert(memory.end(), other.memory.begin(), other.memory.end());
  devices.insert(other.devices.begin(), other.devices.end());
  return *this;
}

void Release(const MemoryBlock& block, MemoryBooks& books) {
  topology::Bytes left = block.size;
  for (const topology::NumaId id : block.nodes) {
    const auto node = books.find(id);
    if (node == books.end()) continue;
    if (--node->second.assignments == 0) node->second.group = {id};
    const auto pool = node->second.pools.find(block.resource);
    if (pool == node->second.pools.end()) continue;
    const topology::Bytes freed = std::min(left, pool->second.used);
    pool->second.used -= freed;
    left -= freed;
  }
}

DeviceMap FreeDevices(const KubeletState& state) {
  DeviceMap free = state.healthy_devices;
  for (const Holder& holder : state.holders) {
    for (const auto& [device, nodes] : holder.holding.devices) free.erase(device);
  }
  return free;
}

}  // namespace kube
