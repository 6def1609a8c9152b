// A question about several kinds of node, or about adding to those that exist.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "estimator/judge/elsewhere.h"
#include "estimator/judge/model.h"
#include "estimator/manifests/workloads.h"
#include "estimator/templates/node_template.h"

namespace estimator {

struct ExistingNode {
  // Its snapshot's pods are those of its state. They may lack any that no rule is about, unless pods are to move.
  std::shared_ptr<const NodeModel> model;
  bool is_selected = true;  // The others count only for affinity and spread.
  bool is_known = true;     // If not, it takes no pod.
  bool is_drained = false;
  std::vector<size_t> runs;  // The input's workloads of which it has a pod.
};

struct PlanQuestion {
  Input input;  // Its workloads want only what does not run yet. There may be none.
  std::vector<ExistingNode> nodes;
  std::vector<NodeTemplate> templates;
  const NamespaceLabels* namespaces = nullptr;
  int64_t spare = 0;  // How many nodes may be lost at once.
};

}  // namespace estimator
