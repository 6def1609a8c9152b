// Which nodes to add, of several kinds and on top of what runs.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "estimator/fit/eviction.h"
#include "estimator/packing/estimate.h"
#include "estimator/planning/question.h"

namespace estimator {

struct FilledNode {
  std::string name;
  std::vector<Placement> pods;
};

// Of one pod from a drained node.
struct Move {
  size_t item = 0;
  std::string from;
  std::string to;  // Empty if it finds no place.
  bool to_new_node = false;
  std::optional<std::vector<kube::Budget>> budgets;  // Those that cover it. Nothing if they are unknown.
};

// Pods for which the nodes that exist have no room.
struct Shortfall {
  size_t item = 0;
  int64_t count = 0;
  std::map<std::string, int64_t> nodes_by_reason;
};

struct Spare {
  int64_t at_once = 0;
  int64_t nodes = 0;  // They are among the plan's, and have no pods.
  std::vector<std::string> worst_loss;
  int64_t pods_of_worst = 0;
  int64_t spares_used_by_worst = 0;
  int64_t losses_tried = 0;
  bool is_exhaustive = true;
};

struct Plan {
  std::vector<Item> items;
  std::vector<NodeKind> kinds;  // All that were on offer. The pods that are left out are listed here below.
  int64_t existing_nodes = 0;   // That are selected.
  std::vector<FilledNode> filled;
  std::vector<std::string> drained;
  std::vector<Move> moves;  // In the order in which to make them.
  std::vector<Shortfall> shortfalls;
  std::optional<Spare> spare;

  int64_t placed = 0;
  Bound bound;
  std::optional<int64_t> nodes_without_preferences;
  std::vector<Unplaced> unplaced;
  std::vector<PassedOver> passed_over;
  std::vector<Caveat> caveats;
  std::vector<std::string> notes;

  int64_t Nodes() const;
  // Nothing if a kind that is used has no price.
  std::optional<double> Cost() const;
  Conclusion conclusion() const { return ConclusionOf(unplaced); }
};

// Fills the nodes that exist, as they are, and adds the cheapest nodes that it can find for the rest. Without nodes
// that exist, the plan is never dearer than that for any one template, unless a rule over zones asks for several. Pure.
Plan MakePlan(const PlanQuestion& question, const Progress& progress = {});

// To the moves, with a note for each budget that allows fewer disruptions than they make.
void AddBudgets(const BudgetReader& read, Plan& plan);

}  // namespace estimator
