// What a kubelet would make of a machine when it starts.
#pragma once

#include <string>
#include <vector>

#include "snapshot/snapshot.h"

namespace estimator {

// What a kubelet is given. A snapshot has what it makes of that.
struct NodeSpec {
  std::string name;
  topology::Machine machine;
  kube::KubeletConfig config;
  kube::DeviceMap devices;
  StringMap labels;  // The hostname and OS labels are added.
  std::vector<kube::Taint> taints;
  kube::ResourceList more_capacity;  // Of what has no place in the machine, such as ephemeral storage.
};

// Allocatable is capacity less reservations, eviction thresholds and hugepages, and never negative.
// Mirrors MachineInfo in pkg/kubelet/nodestatus/setters.go.
kube::Node NodeFor(const NodeSpec& spec);

// An imagined node without pods or DRA devices, whose CNR has no taints and reclaims nothing.
snapshot::Snapshot EmptyNode(NodeSpec spec);

}  // namespace estimator
