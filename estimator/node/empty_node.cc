#include "estimator/node/empty_node.h"

#include <algorithm>

#include "estimator/admission/cpu_packing.h"

namespace estimator {
namespace {

using kube::AmountOf;
using kube::Quantity;

// Those that are named, else the reserved amount rounded up, picked as for a pod.
topology::CpuSet ReservedCpus(const NodeSpec& spec) {
  if (!spec.config.reserved_cpus.empty()) return spec.config.reserved_cpus;
  const topology::CpuSet all = spec.machine.Cpus();
  const auto count = static_cast<size_t>(kube::Withheld(spec.config, kube::kCpu, {}).Value());
  return PackCpus(CpuLayout(spec.machine), all, std::min(count, all.size()), false);
}

kube::MemoryBooks Books(const NodeSpec& spec) {
  kube::MemoryBooks books;
  for (const topology::NumaNode& node : spec.machine.numa_nodes) {
    kube::ResourceList amounts = kube::CapacityOf(node);
    amounts.erase(kube::kCpu);
    amounts[kube::kMemory] = Quantity::Bytes(node.OrdinaryMemory());
    const auto reserved = spec.config.reserved_memory.find(node.id);
    books[node.id].group = {node.id};
    for (auto [resource, amount] : amounts) {
      if (reserved != spec.config.reserved_memory.end())
        amount -= std::min(amount, AmountOf(reserved->second, resource));
      books[node.id].pools[resource].allocatable = amount.Value();
    }
  }
  return books;
}

}  // namespace

kube::Node NodeFor(const NodeSpec& spec) {
  kube::Node node{.name = spec.name, .capacity = spec.more_capacity, .labels = spec.labels, .taints = spec.taints};
  node.labels.emplace(kube::kHostnameLabel, spec.name);
  node.labels.emplace(kube::kOsLabel, "linux");
  for (const topology::NumaNode& numa : spec.machine.numa_nodes) kube::AddTo(node.capacity, kube::CapacityOf(numa));
  for (const auto& [device, nodes] : spec.devices) node.capacity[device.resource] += Quantity::Count(1);
  const int64_t by_cores = spec.config.pods_per_core * std::ssize(spec.machine.Cpus());
  node.capacity["pods"] =
      Quantity::Count(by_cores > 0 ? std::min(by_cores, spec.config.max_pods) : spec.config.max_pods);
  Quantity hugepages;
  for (const auto& [resource, amount] : node.capacity) hugepages += kube::IsHugepages(resource) ? amount : Quantity();
  for (const auto& [resource, amount] : node.capacity) {
    const Quantity withheld =
        kube::Withheld(spec.config, resource, amount) + (resource == kube::kMemory ? hugepages : Quantity());
    node.allocatable[resource] = amount - std::min(amount, withheld);
  }
  return node;
}

snapshot::Snapshot EmptyNode(NodeSpec spec) {
  kube::KubeletState state{.static_cpus = spec.config.static_cpus,
                           .static_memory = spec.config.static_memory,
                           .healthy_devices = spec.devices};
  if (state.static_cpus) state.allocatable_cpus = spec.machine.Cpus() - ReservedCpus(spec);
  if (state.static_memory) state.memory = Books(spec);
  snapshot::Snapshot snapshot;
  snapshot.imagined = true;
  snapshot.cnr.emplace();
  snapshot.node_name = spec.name;
  snapshot.node = NodeFor(spec);
  snapshot.machine = std::make_shared<const topology::Machine>(std::move(spec.machine));
  snapshot.kubelet_presence = snapshot::KubeletPresence::kPresent;
  snapshot.kubelet = std::make_shared<const kube::KubeletState>(std::move(state));
  snapshot.kubelet_config = std::move(spec.config);
  return snapshot;
}

}  // namespace estimator
