// Where `fit` and its kin get their node from.
#pragma once

#include <vector>

#include "cli/question.h"
#include "estimator/fit/eviction.h"
#include "estimator/templates/node_template.h"

namespace cli {

struct SourcedNode {
  snapshot::Snapshot description;
  estimator::BudgetReader budgets;
  std::optional<estimator::NodeTemplate> from_template;
  bool is_live = false;  // It was read just now, and none of its sources is failing.
};

// From the agent if there is one, else from this machine. An agent or kubelet that is there but cannot be read is a
// failure, and never an empty node.
SourcedNode ThisNode(const NodeFlags& flags);

// Those of --template, else ThisNode.
std::vector<SourcedNode> NodesFor(const QuestionFlags& flags);

}  // namespace cli
