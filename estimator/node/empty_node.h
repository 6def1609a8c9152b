// What a kubelet would make of a machine when it starts.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "snapshot/snapshot.h"

namespace estimator {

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
kube::Node NodeFor(const NodeSpec& spec);

snapshot::Snapshot EmptyNode(NodeSpec spec);

}  // namespace estimator
