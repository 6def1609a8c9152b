// How many nodes of one kind do these workloads need?
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "estimator/judge/verdict.h"
#include "estimator/packing/bound.h"
#include "estimator/packing/packing.h"
#include "estimator/packing/usage.h"
#include "estimator/templates/node_template.h"

namespace estimator {

struct Unplaced {
  Workload workload;
  int64_t count = 0;
  std::string reason;
  std::string kubelet_reason;                       // On an empty node.
  Conclusion conclusion = Conclusion::kDoesNotFit;  // Or unknown.
};

// Nodes that get the same pods.
struct PlannedNodes {
  int64_t first = 1;  // The nodes' hostnames are the template's name, a dash, and their number.
  int64_t count = 0;
  std::vector<Placement> pods;  // On each, in the order of their admission.
  Usage usage;
};

struct Estimate {
  std::string name;
  std::optional<WallTime> read_at;
  std::optional<double> price;
  std::shared_ptr<const NodeModel> model;  // Its residents are the template's pods.

  int64_t nodes = 0;
  Bound bound;
  std::optional<int64_t> nodes_without_preferences;
  int64_t placed = 0;
  int64_t relaxations = 0;        // The sum of the workloads' StepsOfRelaxation.
  std::vector<Item> daemon_sets;  // Those of the input that run on each node.
  std::vector<Item> items;
  std::vector<PlannedNodes> plan;
  std::vector<Unplaced> unplaced;
  std::vector<PassedOver> passed_over;
  std::vector<Caveat> caveats;

  // Unknown if pods are left out, but none that is known not to fit.
  Conclusion conclusion() const;
  int64_t UnplacedPods() const;
  std::optional<double> Cost() const;
};

// A plan that places all the pods that such nodes can take, and a bound below which no plan can go. Pods that find no
// place are listed with the reason, and are no failure. Pure, and the same whatever the order of the workloads.
Estimate EstimateNodes(NodeTemplate node, const Input& input, const Progress& progress = {});

// Best first: by fewest pods left out, fewest preferences given up, lowest cost, and fewest nodes. A template without
// a price is not free, and follows those that have one. Templates that are known not to take a pod come last, so the
// first one's conclusion holds for the whole choice.
void Rank(std::vector<Estimate>& estimates);

}  // namespace estimator
