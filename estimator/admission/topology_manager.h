// The topology manager's policies, which pick one mask from what each resource accepts.
// The files named here and in the .cc are in pkg/kubelet/cm/topologymanager.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "estimator/admission/hints.h"

namespace estimator {

// From the most lenient to the strictest.
enum class Policy : uint8_t { kNone, kBestEffort, kRestricted, kSingleNumaNode };

struct TopologyManager {
  Policy policy = Policy::kNone;
  Mask all_nodes = 0;
  // Between each pair of nodes, where prefer-closest-numa-nodes is on; else empty.
  std::vector<std::vector<unsigned>> distances;
};

// The merged hint, and whether the policy lets the pod in with it.
struct Alignment {
  Mask mask = 0;  // 0: no particular nodes.
  bool preferred = false;
  bool admitted = true;
};

// Mirrors Merge and canAdmitPodResult in policy_best_effort.go, policy_restricted.go and policy_single_numa_node.go.
// `hints` has an entry for each resource that has an opinion. If the effort is exhausted afterwards, the result may not
// be the kubelet's.
Alignment Align(const TopologyManager& manager, std::span<const Hints> hints, Effort& effort);

}  // namespace estimator
