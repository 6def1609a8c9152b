#include "reporters/builtin/allocatable.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace reporters {
namespace {

using kube::AmountOf;
using kube::kCpu;
using kube::kMemory;
using kube::Quantity;
using topology::NumaNode;

// The Node is the kubelet's own statement, so it beats files that flags may overrule.
bool TrustsConfig(const snapshot::Snapshot& snapshot) {
  return snapshot.kubelet_config && (snapshot.kubelet_config->reservations_confirmed || !snapshot.node);
}

Quantity Withheld(const snapshot::Snapshot& snapshot, const char* resource, const Quantity& capacity) {
  if (TrustsConfig(snapshot)) return kube::Withheld(*snapshot.kubelet_config, resource, capacity);
  if (!snapshot.node || !snapshot.node->allocatable.contains(resource))
    FailUnavailable("the kubelet's reservations are unknown");
  Quantity withheld = AmountOf(snapshot.node->capacity, resource) - AmountOf(snapshot.node->allocatable, resource);
  if (std::string_view(resource) != kMemory) return withheld;
  // The Node's allocatable memory also lacks the hugepages, which are no reservation.
  for (const auto& [name, amount] : snapshot.node->capacity) {
    if (kube::IsHugepages(name)) withheld -= amount;
  }
  return withheld;
}

// Takes `total` from the amounts in proportion. Rounding the running sum makes the shares add up exactly.
std::vector<int64_t> LessShares(std::vector<int64_t> amounts, int64_t total) {
  __extension__ using Wide = __int128;
  int64_t sum = 0;
  for (const int64_t amount : amounts) sum += amount;
  if (sum == 0) return amounts;
  total = std::clamp<int64_t>(total, 0, sum);
  int64_t seen = 0;
  int64_t taken = 0;
  for (int64_t& amount : amounts) {
    seen += amount;
    const auto due = static_cast<int64_t>(((Wide{total} * seen) + sum - 1) / sum);
    amount -= due - taken;
    taken = due;
  }
  return amounts;
}

void SetCpus(const snapshot::Snapshot& snapshot, const kube::KubeletState& state, ResourcesByNuma& result) {
  const topology::Machine& machine = *snapshot.machine;
  const topology::CpuSet reserved = ReservedCpus(snapshot, state);
  std::vector<int64_t> millis;
  millis.reserve(machine.numa_nodes.size());
  for (const NumaNode& node : machine.numa_nodes)
    millis.push_back(1000 * std::ssize(node.cpus - reserved - state.ownerless_cpus));
  if (!state.static_cpus) {
    const Quantity withheld = Withheld(snapshot, kCpu, Quantity::Count(std::ssize(machine.Cpus())));
    millis = LessShares(millis, withheld.MilliValue() - (1000 * std::ssize(reserved)));
  }
  for (size_t i = 0; i < millis.size(); ++i) result[machine.numa_nodes[i].id][kCpu] = Quantity::Milli(millis[i]);
}

void SetSharedMemory(const snapshot::Snapshot& snapshot, ResourcesByNuma& result) {
  const topology::Machine& machine = *snapshot.machine;
  std::vector<int64_t> bytes;
  bytes.reserve(machine.numa_nodes.size());
  for (const NumaNode& node : machine.numa_nodes) bytes.push_back(node.OrdinaryMemory());
  bytes = LessShares(bytes, Withheld(snapshot, kMemory, Quantity::Bytes(machine.Memory())).Value());
  for (size_t i = 0; i < bytes.size(); ++i) result[machine.numa_nodes[i].id][kMemory] = Quantity::Bytes(bytes[i]);
}

// The manager's figures date from the kubelet's start, and the hardware may have shrunk since.
void SetPinnedMemory(const NumaNode& node, const kube::MemoryBooks& books, kube::ResourceList& result) {
  result[kMemory] = Quantity::Bytes(node.OrdinaryMemory());
  const auto book = books.find(node.id);
  for (auto& [resource, amount] : result) {
    if (resource == kCpu) continue;
    const bool managed = book != books.end() && book->second.pools.contains(resource);
    amount = std::min(amount, Quantity::Bytes(managed ? book->second.pools.at(resource).allocatable : 0));
  }
}

}  // namespace

topology::CpuSet ReservedCpus(const snapshot::Snapshot& snapshot, const kube::KubeletState& state) {
  if (state.static_cpus) return snapshot.machine->Cpus() - state.allocatable_cpus;
  return snapshot.kubelet_config ? snapshot.kubelet_config->reserved_cpus : topology::CpuSet();
}

ResourcesByNuma AllocatableByNuma(const snapshot::Snapshot& snapshot, const kube::KubeletState& state) {
  ResourcesByNuma result;
  for (const NumaNode& node : snapshot.machine->numa_nodes) {
    result[node.id] = kube::CapacityOf(node);
    if (state.static_memory) SetPinnedMemory(node, state.memory, result[node.id]);
  }
  SetCpus(snapshot, state, result);
  if (!state.static_memory) SetSharedMemory(snapshot, result);
  return result;
}

}  // namespace reporters
