#include "estimator/templates/node_template.h"

#include <algorithm>

#include "base/error.h"
#include "kube/kubelet/config_check.h"

namespace estimator {
namespace {

using kube::Quantity;

// Like Linux, every node lists every size. A pod may ask for none of a size that has no pages.
void ListPageSizes(topology::Machine& machine) {
  std::map<topology::Bytes, int64_t> sizes = {{2 << 20, 0}, {1 << 30, 0}};
  for (const topology::NumaNode& node : machine.numa_nodes) {
    for (const auto& [size, pages] : node.hugepages) sizes[size] = 0;
  }
  for (topology::NumaNode& node : machine.numa_nodes) node.hugepages.insert(sizes.begin(), sizes.end());
}

// The static memory manager needs to be told which NUMA nodes the reservations come from. The check of their sum
// mirrors validateReservedMemory in pkg/kubelet/cm/memorymanager/memory_manager.go.
void PlaceReservedMemory(NodeSpec& spec, std::vector<std::string>& assumptions) {
  const Quantity withheld = kube::Withheld(spec.config, kube::kMemory, Quantity::Bytes(spec.machine.Memory()));
  Quantity placed;
  for (const auto& [id, amounts] : spec.config.reserved_memory) placed += kube::AmountOf(amounts, kube::kMemory);
  if (!spec.config.reserved_memory.empty()) {
    if (placed == withheld) return;
    assumptions.push_back(fmt::format(
        "a kubelet does not start like this: reservedMemory adds up to {}, and the reservations and threshold to {}",
        placed.ToString(), withheld.ToString()));
    return;
  }
  for (const topology::NumaNode& node : spec.machine.numa_nodes) {
    const Quantity share = std::min(withheld - placed, Quantity::Bytes(node.OrdinaryMemory()));
    spec.config.reserved_memory[node.id][kube::kMemory] = share;
    placed += share;
  }
}

}  // namespace

void AddDevices(const std::string& resource, int64_t count, const topology::NumaSet& nodes, kube::DeviceMap& devices) {
  constexpr int64_t kMaxDevices = 65536;
  if (count > kMaxDevices - std::ssize(devices)) Fail("a template has at most {} devices", kMaxDevices);
  for (int64_t i = 0; i < count; ++i) devices.emplace(kube::DeviceId{resource, std::to_string(devices.size())}, nodes);
}

void SpreadDevices(const std::string& resource, int64_t count, NodeTemplate& made) {
  NodeSpec& spec = made.spec;
  int64_t nodes = std::ranges::count_if(spec.machine.numa_nodes, [](const auto& node) { return !node.cpus.empty(); });
  if (nodes > 1) made.assumptions.push_back(resource + " is spread evenly over the NUMA nodes");
  for (const topology::NumaNode& node : spec.machine.numa_nodes) {
    if (node.cpus.empty()) continue;
    const int64_t share = (count + nodes - 1) / nodes;
    AddDevices(resource, share, {node.id}, spec.devices);
    count -= share;
    --nodes;
  }
}

std::shared_ptr<const kube::Pod> AsResident(kube::Pod pod, std::string name) {
  for (kube::Container& container : pod.containers) container.granted = {};
  auto tolerates_all = std::make_shared<kube::Constraints>();
  tolerates_all->tolerations.push_back({.op = kube::Toleration::Operator::kExists});
  return std::make_shared<const kube::Pod>(kube::Pod{.name_space = std::move(pod.name_space),
                                                     .name = std::move(name),
                                                     .labels = std::move(pod.labels),
                                                     .qos_level = std::move(pod.qos_level),
                                                     .of_daemon_set = true,
                                                     .containers = std::move(pod.containers),
                                                     .pod_resources = std::move(pod.pod_resources),
                                                     .overhead = std::move(pod.overhead),
                                                     .host_ports = std::move(pod.host_ports),
                                                     .anti_affinity = std::move(pod.anti_affinity),
                                                     .constraints = std::move(tolerates_all)});
}

snapshot::Snapshot Imagine(NodeTemplate from) {
  NodeSpec& spec = from.spec;
  spec.config.confirmed = true;
  ListPageSizes(spec.machine);
  if (spec.config.static_memory) PlaceReservedMemory(spec, from.assumptions);
  for (const std::string& reason : kube::WhyKubeletWouldNotStart(spec.config, from.kubelet_version, spec.machine))
    from.assumptions.push_back("a kubelet does not start like this: " + reason);
  if (!from.dra_drivers.empty() &&
      !kube::FeaturesOf(from.kubelet_version, spec.config.feature_gates).dra_backs_extended_resources)
    from.assumptions.emplace_back("DRA backs no extended resource, which takes 1.36 or the gate DRAExtendedResource");
  snapshot::Snapshot description = EmptyNode(std::move(spec));
  description.cnr.reset();  // What will be reclaimable on it, nobody knows.
  description.assumptions = std::move(from.assumptions);
  description.node->kubelet_version = std::move(from.kubelet_version);
  description.dra_drivers = std::move(from.dra_drivers);
  description.pods = std::move(from.pods);
  return description;
}

}  // namespace estimator
