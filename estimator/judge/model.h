// A node in the form in which pods are tried on it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "estimator/admission/admission.h"
#include "estimator/judge/amount.h"
#include "estimator/node/caveats.h"
#include "kube/kubelet/features.h"
#include "snapshot/snapshot.h"

namespace estimator {

// Something that is counted for the node as a whole.
struct NodeResource {
  std::string name;
  int64_t allocatable = 0;
  bool known = true;       // If not, it is not checked.
  bool by_kubelet = true;  // Reclaimed resources are checked by Katalyst's scheduler alone.
};

// The position among a node's resources of the count of pods, of which each pod requests one.
inline constexpr size_t kPodCountResource = 0;

// A pod on the node, with what it takes.
struct Resident {
  std::string name;
  std::shared_ptr<const kube::Pod> pod;  // Null if only the kubelet knows it.
  std::vector<int64_t> requests;         // By node resource.
  PodAllocation held;
  std::vector<int64_t> deferred;  // The part of its requests that waits for a resize. Empty if there is none.
};

// What changes as pods come and go. It is small, so a trial works on a copy.
struct NodeState {
  FreeResources free;
  std::vector<int64_t> requested;      // By node resource.
  std::vector<const kube::Pod*> pods;  // They must outlive the state. Replicas of one pod stand once.
  // The part of `requested` that waits for resizes, which the scheduler counts and the kubelet does not. May be empty.
  std::vector<int64_t> deferred;
  std::vector<std::pair<const kube::Pod*, int64_t>> further_replicas;  // Beyond the one that stands in `pods`.
};

// A free device whose place on the PCI bus is known.
struct LocatedDevice {
  size_t resource = 0;  // Among the managers' device resources.
  Mask nodes = 0;
  const topology::PciDevice* pci = nullptr;
};

// A snapshot in which names have become positions. Immutable once made, so any thread may use it.
struct NodeModel {
  snapshot::Snapshot snapshot;  // Has the kubelet's state and configuration.
  kube::KubeletFeatures features;
  Managers managers;
  std::vector<NodeResource> resources;  // In the order in which the scheduler checks them.
  std::vector<Resident> residents;
  NodeState state;  // With the residents on it.
  std::vector<LocatedDevice> free_devices;
  std::vector<Caveat> caveats;  // Of every answer about this node.
  kube::Pods simulated;         // The bound pods that ask something of the managers, and that no holder accounts for.

  // If not, neither are the labels, the taints, and the pods that hold nothing.
  bool cluster_known() const { return snapshot.node.has_value(); }
  // Blank where the cluster is unknown.
  const kube::Node& node() const;
  const std::string& name() const { return snapshot.node ? snapshot.node->name : snapshot.node_name; }
  const kube::KubeletConfig& config() const { return *snapshot.kubelet_config; }
};

// Pods that are bound, but that the kubelet has yet to see, are put to the simulated kubelet in the order of their
// binding. One that it rejects takes nothing. One of which it cannot tell takes its requests, on no particular NUMA
// node, and adds a caveat.
//
// Where the holders may lag, a pod that runs and that they lack is simulated too: see unlisted_pods.h.
//
// `layout`, if given, must be that of the snapshot's machine. Fails as unavailable without the kubelet's state and
// configuration, and on more than 64 NUMA nodes.
std::shared_ptr<const NodeModel> MakeModel(snapshot::Snapshot snapshot,
                                           std::shared_ptr<const CpuLayout> layout = nullptr);

// Takes a resident that is in `state` out of it, as the kubelet does when a pod has gone.
//
// This is no inverse of Commit. Memory that spans NUMA nodes is given back from the lowest node upward, wherever it was
// taken; a guess at the kubelet's choice of devices stays a guess; and the pod leaves `state.pods` even if replicas of
// it remain. To undo a Commit, start again from a copy of the earlier state.
void Remove(const NodeModel& model, const Resident& resident, NodeState& state);

}  // namespace estimator
