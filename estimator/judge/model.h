// A node in the form in which pods are tried on it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "estimator/admission/admission.h"
#include "snapshot/snapshot.h"

namespace estimator {

// Amounts are millicores for CPU, and whole units for all else. They stop far above any machine, so sums cannot
// overflow.
int64_t ToAmount(std::string_view resource, const kube::Quantity& quantity);
kube::Quantity ToQuantity(std::string_view resource, int64_t amount);

// Something that is counted for the node as a whole.
struct NodeResource {
  std::string name;
  int64_t allocatable = 0;
  bool known = true;       // If not, it is not checked.
  bool by_kubelet = true;  // Reclaimed resources are checked by Katalyst's scheduler alone.
};

// The position among a node's resources of the count of pods, of which each pod requests one.
inline constexpr size_t kPodCountResource = 0;

struct Resident {
  std::string name;
  std::shared_ptr<const kube::Pod> pod;  // Null if only the kubelet knows it.
  std::vector<int64_t> requests;         // By node resource.
  PodAllocation held;
};

// What changes as pods come and go.
struct NodeState {
  FreeResources stock;
  std::vector<int64_t> requested;      // By node resource.
  std::vector<const kube::Pod*> pods;  // Replicas of one pod stand once.
};

// A free device whose place on the PCI bus is known.
struct LocatedDevice {
  size_t resource = 0;
  Mask nodes = 0;
  const topology::PciDevice* pci = nullptr;
};

// Immutable once made, so any thread may use it.
struct NodeModel {
  snapshot::Snapshot snapshot;
  bool pod_level_resources = true;
  Managers managers;
  std::vector<NodeResource> resources;  // In the order in which the scheduler checks them.
  std::vector<Resident> residents;
  NodeState state;
  std::vector<LocatedDevice> free_devices;
  std::vector<std::string> caveats;  // Why an answer may not be exact.

  // If not, neither are the labels, the taints, and the pods that hold nothing.
  bool cluster_known() const { return snapshot.node.has_value(); }
  // Blank where the cluster is unknown.
  const kube::Node& node() const;
  const std::string& name() const { return snapshot.node ? snapshot.node->name : snapshot.node_name; }
  const kube::KubeletConfig& config() const { return *snapshot.kubelet_config; }
};

// Pods that are bound, but that the kubelet has yet to see, are admitted first, in order.
std::shared_ptr<const NodeModel> MakeModel(snapshot::Snapshot snapshot);

void Remove(const NodeModel& model, const Resident& resident, NodeState& state);

}  // namespace estimator
