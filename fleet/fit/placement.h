// Where the wanted replicas would go across the nodes.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "estimator/fit/intent.h"
#include "estimator/judge/verdict.h"
#include "fleet/fit/outline.h"

namespace fleet {

// Nodes are named by their positions among the outlines.
using NodesByReason = std::map<std::string, std::vector<size_t>>;

struct WorkloadPlacement {
  bool on_each_node = false;  // It is a DaemonSet, and wants one on each node that it selects.
  int64_t wanted = 0;
  int64_t placed = 0;
  std::map<size_t, int64_t> replicas;  // By node.
  // By node, of the first replica there that is not pinned or not aligned.
  std::map<size_t, estimator::Shortcomings> shortcomings;
  // These are set only if not all were placed, and are of the next replica.
  NodesByReason refused;
  std::vector<size_t> may_fit;  // Nodes that are unknown, or whose search was cut short, and that no filter rules out.
  bool cut_short = false;

  estimator::Conclusion conclusion() const;
};

// The cluster at the moment when a workload found no more room, for eviction advice.
struct Impasse {
  size_t workload = 0;
  std::vector<std::vector<size_t>> committed;   // By node: the workload of each replica put there, in order.
  std::vector<estimator::Elsewhere> elsewhere;  // By node, for that workload.
};

struct Placement {
  std::vector<WorkloadPlacement> workloads;
  std::optional<Impasse> impasse;  // The first, if there is any.
  bool relied_on_guess = false;    // At the kubelet's choice of devices.

  estimator::Conclusion conclusion() const;
};

// Places the workloads in their order, and spreads the replicas of each over the emptiest nodes, much as the scheduler
// would. One with pod affinity gets another turn after the others. If that leaves pods over, it tries again with the
// largest pods first and each node filled before the next.
// Every replica has been simulated on its node, beside all those before it, and meets the requirements there.
Placement Place(std::span<const Outline> nodes, const estimator::Input& input,
                const estimator::NamespaceLabels* namespaces, estimator::Requirements requirements = {});

}  // namespace fleet
