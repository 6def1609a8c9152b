#include "estimator/templates/origins.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/error.h"
#include "base/format/json.h"
#include "estimator/manifests/workloads.h"
#include "estimator/node/caveats.h"

namespace estimator {
namespace {

using kube::AmountOf;
using kube::Quantity;

// Takes the labels, the taints, and the resources that the spec does not account for.
void AdoptNode(const kube::Node& node, NodeTemplate& made) {
  NodeSpec& spec = made.spec;
  made.kubelet_version = node.kubelet_version;
  spec.labels = node.labels;
  spec.labels.erase(kube::kHostnameLabel);
  spec.taints = node.taints;
  std::erase_if(spec.taints, IsPassing);
  const kube::ResourceList accounted = NodeFor(spec).capacity;
  for (const auto& [resource, amount] : node.capacity) {
    if (!accounted.contains(resource) && (resource == kube::kStorage || resource.find('/') != std::string::npos))
      spec.more_capacity[resource] = amount;
  }
  if (const int64_t pods = AmountOf(node.capacity, kube::kPodCount).Value(); pods > 0) {
    spec.config.max_pods = pods;
    spec.config.pods_per_core = 0;
  }
}

// Replaces all that the configuration withholds of the resource by one kubeReserved, which leaves `allocatable`.
void ReserveAllBut(const Quantity& allocatable, const std::string& resource, NodeSpec& spec) {
  spec.config.kube_reserved.erase(resource);
  spec.config.system_reserved.erase(resource);
  if (resource == kube::kMemory) spec.config.eviction_hard.erase("memory.available");
  if (resource == kube::kStorage) spec.config.eviction_hard.erase("nodefs.available");
  const Quantity excess = AmountOf(NodeFor(spec).allocatable, resource) - allocatable;
  if (excess > Quantity()) spec.config.kube_reserved[resource] = excess;
}

// The Node is the kubelet's own statement. Where the configuration gives another result, the Node is right. Returns
// whether the configuration had to change.
bool MatchAllocatable(const kube::Node& node, NodeSpec& spec) {
  const kube::ResourceList computed = NodeFor(spec).allocatable;
  bool changed = false;
  for (const char* resource : {kube::kCpu, kube::kMemory, kube::kStorage}) {
    const auto stated = node.allocatable.find(resource);
    if (stated == node.allocatable.end() || AmountOf(computed, resource) == stated->second) continue;
    ReserveAllBut(stated->second, resource, spec);
    changed = true;
  }
  return changed;
}

// The static managers' own figures, which a kubelet's flags cannot have hidden.
void AdoptReservations(const kube::KubeletState& state, NodeSpec& spec) {
  if (state.static_cpus) {
    const topology::CpuSet reserved = spec.machine.Cpus() - state.allocatable_cpus;
    if (kube::Withheld(spec.config, kube::kCpu, {}).Value() != std::ssize(reserved))
      spec.config.reserved_cpus = reserved;
  }
  if (!state.static_memory) return;
  spec.config.reserved_memory.clear();
  for (const topology::NumaNode& node : spec.machine.numa_nodes) {
    kube::ResourceList amounts = kube::CapacityOf(node);
    amounts[kube::kMemory] = Quantity::Bytes(node.OrdinaryMemory());
    if (!state.memory.contains(node.id)) continue;
    for (const auto& [resource, pool] : state.memory.at(node.id).pools) {
      const Quantity reserved = AmountOf(amounts, resource) - Quantity::Bytes(pool.allocatable);
      if (reserved > Quantity()) spec.config.reserved_memory[node.id][resource] = reserved;
    }
  }
}

// What the pod is called on every node. Nothing for a pod that a new node would not get.
std::optional<std::string> LastingName(const kube::Pod& pod, const std::string& node_name) {
  if (pod.finished) return std::nullopt;
  if (pod.of_daemon_set) return DaemonSetName(pod);
  if (pod.static_uid.empty()) return std::nullopt;
  // Undoes generatePodName in pkg/kubelet/config/common.go.
  const std::string suffix = "-" + node_name;
  return pod.name.ends_with(suffix) ? pod.name.substr(0, pod.name.size() - suffix.size()) : pod.name;
}

// During a rolling update a DaemonSet may have two pods on the node, and a new node gets one.
kube::Pods LastingPods(const snapshot::Snapshot& snapshot) {
  std::map<std::string, std::shared_ptr<const kube::Pod>> by_name;
  for (const auto& pod : snapshot.pods) {
    const std::optional<std::string> name = LastingName(*pod, snapshot.node_name);
    if (!name) continue;
    auto resident = AsResident(*pod, *name);
    auto& slot = by_name[resident->FullName()];
    if (!slot || !pod->terminating) slot = std::move(resident);
  }
  kube::Pods pods;
  for (auto& [name, pod] : by_name) pods.push_back(std::move(pod));
  return pods;
}

}  // namespace

bool IsPassing(const kube::Taint& taint) {
  constexpr std::array kPrefixes = {"node.kubernetes.io/",
                                    "node.cloudprovider.kubernetes.io/",
                                    "node.katalyst.kubewharf.io/",
                                    "ToBeDeletedByClusterAutoscaler",
                                    "DeletionCandidateOfClusterAutoscaler",
                                    "ignore-taint.cluster-autoscaler.kubernetes.io/",
                                    "startup-taint.cluster-autoscaler.kubernetes.io/",
                                    "status-taint.cluster-autoscaler.kubernetes.io/",
                                    "karpenter.sh/disrupt",
                                    "karpenter.sh/unregistered"};
  return std::ranges::any_of(kPrefixes, [&](const char* prefix) { return taint.key.starts_with(prefix); });
}

NodeTemplate TemplateOf(const snapshot::Snapshot& snapshot) {
  if (!snapshot.kubelet || !snapshot.kubelet_config) FailUnavailable("the kubelet's state is unknown");
  NodeSpec spec{.name = snapshot.node_name, .machine = *snapshot.machine, .config = *snapshot.kubelet_config};
  NodeTemplate made{.spec = std::move(spec), .pods = LastingPods(snapshot), .read_at = ReadAt(snapshot)};
  for (Caveat& caveat : CaveatsOf(snapshot)) {
    // These are about pods or a moment that a new node does not have, or follow from the template anew.
    constexpr std::array kNotInherited = {CaveatCode::kPinnedElsewhere, CaveatCode::kNodeBehind,
                                          CaveatCode::kStateFilesNewer, CaveatCode::kVersionNotRun,
                                          CaveatCode::kVersionNotModelled};
    if (std::ranges::count(kNotInherited, caveat.code) == 0) made.assumptions.push_back(std::move(caveat.text));
  }
  // On a new node all of them are healthy.
  made.spec.devices = snapshot.kubelet->healthy_devices;
  made.spec.devices.insert(snapshot.kubelet->unhealthy_devices.begin(), snapshot.kubelet->unhealthy_devices.end());
  AdoptReservations(*snapshot.kubelet, made.spec);
  if (!snapshot.node) {
    made.assumptions.emplace_back("the node is taken to have no labels, no taints and no DaemonSet pods");
    made.kubelet_version = fmt::format("v1.{}", kube::kUnstatedMinor);
    return made;
  }
  made.dra_drivers = snapshot.dra_drivers.value_or(std::vector<std::string>());
  // Which of its resources DRA may back must stay open, though no driver can be named.
  if (!snapshot.dra_drivers && FeaturesOf(snapshot).dra_backs_extended_resources) {
    made.dra_drivers = {"unknown"};
    made.assumptions.emplace_back("the node may have DRA devices, since its ResourceSlices were unknown");
  }
  AdoptNode(*snapshot.node, made);
  if (MatchAllocatable(*snapshot.node, made.spec))
    made.assumptions.emplace_back("kubeReserved is set so that allocatable is what the Node says");
  return made;
}

NodeTemplate TemplateOfNode(JsonView manifest, std::optional<Shape> shape) {
  if (const auto items = manifest["items"].Items(); items.size() == 1) manifest = items.front();
  if (manifest["kind"].String("Node") != "Node") manifest["kind"].Reject("must be Node", "give one node's manifest");
  const JsonView capacity = manifest["status"]["capacity"];
  if (!kube::ReadQuantity(capacity[kube::kCpu].Required()).IsWhole()) capacity[kube::kCpu].Reject("must be whole CPUs");
  capacity[kube::kMemory].Required();
  const kube::Node node = kube::ReadNode(manifest);
  NodeTemplate made{.spec = {.name = node.name.empty() ? "node" : node.name, .config = kube::ReadKubeletConfig({})}};
  if (!shape)
    made.assumptions.emplace_back("one NUMA node and one thread a core, since a Node does not show its layout");
  made.assumptions.emplace_back("no DaemonSet pods, and extended resources all healthy and on no particular NUMA node");
  Shape layout = shape.value_or(Shape());
  if (layout.threads == 0) made.assumptions.emplace_back("one thread a core, since a Node does not show its layout");
  layout.threads = std::max<int64_t>(layout.threads, 1);
  FitCores(node.capacity.at(kube::kCpu).Value(), layout);
  made.spec.machine = MachineOf(layout);
  SpreadMemory(node.capacity.at(kube::kMemory).Value(), made.spec.machine);
  for (const auto& [resource, amount] : node.capacity) {
    if (!kube::IsHugepages(resource)) continue;
    const int64_t size = kube::PageSizeOf(resource);
    if (size <= 0) capacity[resource].Reject("is not a page size");
    SpreadHugepages(size, amount.Value() / size, made.spec.machine);
  }
  AdoptNode(node, made);
  // A Node shows no gates, but each of these features is named after its gate.
  const kube::KubeletFeatures features = kube::FeaturesOf(node.kubelet_version, {});
  for (const std::string& feature : features.known_features) {
    const bool declared = std::ranges::count(node.declared_features, feature) > 0;
    if (!node.declared_features.empty() && declared != (std::ranges::count(features.gated_features, feature) > 0))
      made.spec.config.feature_gates[feature] = declared ? "true" : "false";
  }
  if (features.dra_backs_extended_resources)
    made.assumptions.emplace_back("no DRA devices but those of draDrivers, since a Node does not show them");
  if (node.allocatable.empty()) made.assumptions.emplace_back("nothing is reserved, since the Node has no allocatable");
  if (MatchAllocatable(node, made.spec))
    made.assumptions.emplace_back("kubeReserved is the Node's capacity less its allocatable and hugepages");
  return made;
}

NodeTemplate TemplateOf(topology::Machine machine, std::string name) {
  static const StringMap resource_by_vendor = {{"10de", "nvidia.com/gpu"}, {"1002", "amd.com/gpu"}};
  NodeTemplate made{
      .spec = {.name = std::move(name), .machine = std::move(machine), .config = kube::ReadKubeletConfig({})}};
  for (const topology::PciDevice& device : made.spec.machine.devices) {
    const auto plugin = resource_by_vendor.find(device.model.substr(0, 4));
    if (device.kind != topology::DeviceKind::kGpu || plugin == resource_by_vendor.end()) continue;
    topology::NumaSet nodes;
    if (device.numa) nodes.Insert(*device.numa);
    AddDevices(plugin->second, 1, nodes, made.spec.devices);
  }
  if (!made.spec.devices.empty()) made.assumptions.emplace_back("each GPU is offered whole, by its maker's plugin");
  return made;
}

void AssumeStaticManagers(NodeTemplate& node) {
  kube::KubeletConfig& config = node.spec.config;
  config.topology_policy = "single-numa-node";
  config.static_cpus = true;
  config.static_memory = true;
  config.reserved_cpus = {node.spec.machine.Cpus().front()};
  node.assumptions.emplace_back(
      "no kubelet configuration was given: static CPU and memory managers, one reserved CPU, default eviction "
      "thresholds");
}

}  // namespace estimator
