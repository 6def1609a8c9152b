// How many nodes of one kind do these workloads need?
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "estimator/packing/bound.h"
#include "estimator/packing/families.h"
#include "estimator/packing/node_kind.h"

namespace estimator {

struct Estimate : NodeKind {
  Bound bound;
  std::optional<int64_t> nodes_without_preferences;
  int64_t placed = 0;
  int64_t relaxations = 0;  // The sum of the workloads' StepsOfRelaxation.
  std::vector<Item> items;

  Conclusion conclusion() const;
  int64_t UnplacedPods() const;
};

// A plan that places all the pods that such nodes can take, and a bound below which no plan can go. Pods that find no
// place are listed with the reason, and are no failure. Pure, and the same whatever the order of the workloads.
Estimate EstimateNodes(NodeTemplate node, const Input& input, const Progress& progress = {});

// Best first: by fewest pods left out, fewest preferences given up, lowest cost, and fewest nodes. A template without
// a price is not free, and follows those that have one. Templates that are known not to take a pod come last, so the
// first one's conclusion holds for the whole choice.
void Rank(std::vector<Estimate>& estimates);

// What follows is shared with the plans for several kinds of node.

// Unknown if pods are left out, but none that is known not to fit.
Conclusion ConclusionOf(const std::vector<Unplaced>& unplaced);
int64_t PodsOf(const std::vector<Unplaced>& unplaced);

// Those that want pods, DaemonSets apart. It adds the pods that have ended to `passed_over`.
std::vector<Workload> WorkloadsToPack(const Input& input, std::vector<PassedOver>& passed_over);

// Takes out its rules over the topology keys whose domains are not known, and lists them as not evaluated.
void DropRulesOfUnknownDomains(const std::function<bool(const std::string& key)>& is_known, Workload& workload);

// Those that its spread constraints need, and that node lacks.
void WarnOfMissingLabels(const NodeModel& model, Workload& workload);

void AddCaveats(const Findings& findings, std::vector<Caveat>& caveats);
// Where the count is above the bound by more than a quarter, and by more than one node.
void AddCaveatIfFarAbove(int64_t nodes, const Bound& bound, std::vector<Caveat>& caveats);

void SortByName(std::vector<PassedOver>& objects);

}  // namespace estimator
