// A template, as each new node of it will be before the plan's pods come.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "estimator/judge/verdict.h"
#include "estimator/packing/board.h"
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

struct NodeKind {
  std::string name;
  std::optional<WallTime> read_at;
  std::optional<double> price;
  std::shared_ptr<const NodeModel> model;  // Its residents are the template's pods.
  std::vector<Item> daemon_sets;           // Those of the input that run on each node.
  NodeState empty;                         // With those on it.

  int64_t nodes = 0;
  std::vector<PlannedNodes> plan;
  std::vector<Unplaced> unplaced;
  std::vector<PassedOver> passed_over;
  std::vector<Caveat> caveats;

  Site AsSite() const { return {.model = model, .state = empty, .is_kind = true, .price = price}; }
  std::optional<double> Cost() const;
};

// With the input's DaemonSets on it, and no nodes yet.
NodeKind KindOf(NodeTemplate node, const Input& input);

// Sets its `nodes` and `plan` to what the board has of that site.
void NoteNodes(const Board& board, size_t site, NodeKind& kind);

// For pods that have found no place.
Unplaced WhyUnplaced(const NodeKind& kind, const Workload& workload, int64_t count);

// Adds to the workload what cannot be decided on such a node, though the packing has settled its rules.
void NoteUndecided(const NodeModel& model, const NodeState& state, const NamespaceLabels* namespaces,
                   Workload& workload);

// Neighbours of one item as one, and without the pods that run already.
std::vector<Placement> Merged(const std::vector<Placement>& pods);

}  // namespace estimator
