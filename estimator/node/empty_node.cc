#include "estimator/node/empty_node.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "estimator/admission/cpu_distribution.h"
#include "estimator/node/kubelet_model.h"

namespace estimator {
namespace {

using kube::Quantity;

Quantity LessOrZero(const Quantity& amount, const Quantity& taken) { return amount - std::min(amount, taken); }

// Those that are named, else the reserved amount rounded up, picked as for a pod.
topology::CpuSet ReservedCpus(const NodeSpec& spec) {
  if (!spec.config.reserved_cpus.empty()) return spec.config.reserved_cpus;
  const topology::CpuSet all = spec.machine.Cpus();
  const auto count = static_cast<size_t>(kube::Withheld(spec.config, kube::kCpu, {}).Value());
  Effort effort(100'000);  // Far more than the few reserved CPUs take to distribute.
  return TakeByTopology(CpuLayout(spec.machine), all, std::min(count, all.size()), CpuOptionsOf(spec.config, {}),
                        effort);
}

kube::MemoryNode UnusedMemoryOf(const topology::NumaNode& node, const kube::KubeletConfig& config) {
  kube::ResourceList amounts = kube::CapacityOf(node);
  amounts.erase(kube::kCpu);
  amounts[kube::kMemory] = Quantity::Bytes(node.OrdinaryMemory());
  const kube::ResourceList reserved =
      config.reserved_memory.contains(node.id) ? config.reserved_memory.at(node.id) : kube::ResourceList();
  kube::MemoryNode memory;
  memory.group.Insert(node.id);
  for (const auto& [resource, amount] : amounts)
    memory.pools[resource].allocatable = LessOrZero(amount, kube::AmountOf(reserved, resource)).Value();
  return memory;
}

kube::KubeletState StateAtStart(const NodeSpec& spec) {
  kube::KubeletState state;
  state.static_cpus = spec.config.static_cpus;
  state.static_memory = spec.config.static_memory;
  state.healthy_devices = spec.devices;
  if (state.static_cpus) state.allocatable_cpus = spec.machine.Cpus() - ReservedCpus(spec);
  if (state.static_memory) {
    for (const topology::NumaNode& node : spec.machine.numa_nodes)
      state.memory[node.id] = UnusedMemoryOf(node, spec.config);
  }
  return state;
}

int64_t MostPods(const NodeSpec& spec) {
  const int64_t by_cores = spec.config.pods_per_core * std::ssize(spec.machine.Cpus());
  return by_cores > 0 ? std::min(by_cores, spec.config.max_pods) : spec.config.max_pods;
}

kube::ResourceList CapacityFor(const NodeSpec& spec) {
  kube::ResourceList capacity = spec.more_capacity;
  for (const topology::NumaNode& numa : spec.machine.numa_nodes) kube::AddTo(capacity, kube::CapacityOf(numa));
  for (const auto& [device, nodes] : spec.devices) capacity[device.resource] += Quantity::Count(1);
  capacity[kube::kPodCount] = Quantity::Count(MostPods(spec));
  return capacity;
}

kube::ResourceList AllocatableFor(const kube::ResourceList& capacity, const kube::KubeletConfig& config) {
  Quantity hugepages;
  for (const auto& [resource, amount] : capacity) {
    if (kube::IsHugepages(resource)) hugepages += amount;
  }
  kube::ResourceList allocatable;
  for (const auto& [resource, amount] : capacity) {
    Quantity withheld = kube::Withheld(config, resource, amount);
    if (resource == kube::kMemory) withheld += hugepages;
    allocatable[resource] = LessOrZero(amount, withheld);
  }
  return allocatable;
}

}  // namespace

kube::Node NodeFor(const NodeSpec& spec) {
  kube::Node node{.name = spec.name, .capacity = CapacityFor(spec), .labels = spec.labels, .taints = spec.taints};
  node.allocatable = AllocatableFor(node.capacity, spec.config);
  node.labels.emplace(kube::kHostnameLabel, spec.name);
  node.labels.emplace(kube::kOsLabel, "linux");
  return node;
}

snapshot::Snapshot EmptyNode(NodeSpec spec) {
  snapshot::Snapshot snapshot;
  snapshot.imagined = true;
  snapshot.cnr.emplace();
  snapshot.dra_drivers.emplace();
  snapshot.node_name = spec.name;
  snapshot.node = NodeFor(spec);
  snapshot.kubelet_presence = snapshot::KubeletPresence::kPresent;
  snapshot.kubelet = std::make_shared<const kube::KubeletState>(StateAtStart(spec));
  snapshot.kubelet_config = std::move(spec.config);
  snapshot.machine = std::make_shared<const topology::Machine>(std::move(spec.machine));
  return snapshot;
}

}  // namespace estimator
