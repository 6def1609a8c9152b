#include "kube/kubelet/state.h"

#include <fmt/format.h>

#include <algorithm>

namespace kube {
namespace {

topology::Bytes UsedOn(const MemoryBooks& books, topology::NumaId id, const std::string& resource) {
  const auto node = books.find(id);
  if (node == books.end()) return 0;
  const auto pool = node->second.pools.find(resource);
  return pool == node->second.pools.end() ? 0 : pool->second.used;
}

}  // namespace

Holding& Holding::operator+=(const Holding& other) {
  cpus |= other.cpus;
  memory.insert(memory.end(), other.memory.begin(), other.memory.end());
  devices.insert(other.devices.begin(), other.devices.end());
  return *this;
}

Holding TotalOf(const HoldingByContainer& containers) {
  Holding total;
  for (const auto& [name, holding] : containers) total += holding;
  return total;
}

Holding TotalOf(const Holder& holder) {
  Holding total = TotalOf(holder.containers);
  // CPUs and devices have ids, so a union counts each once. Bytes have none.
  for (const MemoryBlock& pooled : holder.pool.memory) {
    std::erase_if(total.memory, [&](const MemoryBlock& block) { return block.resource == pooled.resource; });
  }
  total += holder.pool;
  return total;
}

topology::CpuSet CpusOf(const Holder& holder) {
  topology::CpuSet cpus = holder.pool.cpus;
  for (const auto& [name, holding] : holder.containers) cpus |= holding.cpus;
  return cpus;
}

std::vector<MemoryPart> SplitOverNodes(const MemoryBlock& block, const MemoryBooks& books) {
  std::vector<MemoryPart> parts;
  parts.reserve(block.nodes.size());
  topology::Bytes left = block.size;
  for (const topology::NumaId id : block.nodes) {
    const topology::Bytes here = std::max<topology::Bytes>(0, std::min(left, UsedOn(books, id, block.resource)));
    parts.push_back({.node = id, .size = here});
    left -= here;
  }
  if (!parts.empty()) parts.back().size += left;
  return parts;
}

void Release(const MemoryBlock& block, MemoryBooks& books) {
  for (const MemoryPart& part : SplitOverNodes(block, books)) {
    const auto entry = books.find(part.node);
    if (entry == books.end()) continue;
    MemoryNode& node = entry->second;
    --node.assignments;
    if (node.assignments == 0) node.group = {part.node};
    if (const auto pool = node.pools.find(block.resource); pool != node.pools.end())
      pool->second.used -= std::min(part.size, pool->second.used);
  }
}

std::string DoubtAboutStateFiles(const KubeletState& state) {
  if (state.unknown_keys.empty()) return "";
  return fmt::format("the kubelet's state files have content that this release does not know, and passes over: {}",
                     fmt::join(state.unknown_keys, ", "));
}

DeviceMap FreeDevices(const KubeletState& state) {
  DeviceMap free = state.healthy_devices;
  for (const Holder& holder : state.holders) {
    const Holding total = TotalOf(holder);
    for (const auto& [device, nodes] : total.devices) free.erase(device);
  }
  return free;
}

}  // namespace kube
