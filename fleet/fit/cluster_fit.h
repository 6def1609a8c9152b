// Would these workloads be admitted anywhere in the cluster?
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "estimator/fit/fit.h"
#include "fleet/fit/placement.h"
#include "fleet/fit/prospect.h"

namespace fleet {

struct ClusterFitOptions {
  Selection selection;
  bool evict = false;
  std::optional<int64_t> priority;
  estimator::Requirements requirements;
  bool readmits = false;      // As in FitOptions.
  bool keep_answers = false;  // Each node's own, which is most of the memory.
  // May be null if `evict` is false. It is called from one thread at a time.
  estimator::BudgetReader budgets;
};

struct NodeFit {
  std::vector<Prospect> prospects;  // By workload. Empty unless the node is a candidate.
  std::vector<estimator::Caveat> caveats;
  std::vector<std::string> not_admitted_again;
  // What its agent would answer, but that affinity and spread are decided. Its model is the node's outline.
  std::optional<estimator::FitAnswer> answer;
};

// For the first pod that has no place.
struct ClusterEviction {
  size_t workload = 0;
  std::optional<size_t> node;        // Where the fewest must leave. Nothing if no way was found on any.
  estimator::EvictionAdvice advice;  // It is proven only if it is on every node.
};

struct ClusterSuggestion {
  size_t workload = 0;
  std::optional<kube::Pod> pod;  // Nothing only if the search was cut short.
  bool cut_short = false;
};

struct ClusterFit {
  estimator::Input input;
  std::vector<Outline> nodes;  // All that are in view, in order of name.
  std::vector<NodeFit> fits;   // By node.
  Placement placement;         // It meets the requirements if any that was tried does.
  bool readmits = false;
  std::optional<ClusterSuggestion> suggestion;
  std::optional<ClusterEviction> eviction;
  std::vector<estimator::Caveat> caveats;  // Of the whole.
  std::vector<std::string> notes;

  estimator::Conclusion conclusion() const { return placement.conclusion(); }
  // Whether nothing was left unevaluated or uncounted.
  bool IsFullyEvaluated() const;
  // Of the whole or of any node. A selected node that is unknown counts as one.
  bool HasCaveats() const;
  // The candidates on which one pod of the workload has that conclusion.
  std::vector<size_t> NodesWhere(size_t workload, estimator::Conclusion wanted) const;
  // Up to three of those that only lack resources for it, the nearest first.
  std::vector<size_t> NearestMisses(size_t workload) const;
};

// The fleet must outlive the result. Fails as bad input if no node is selected, or if eviction advice is wanted for a
// pod whose priority is unknown.
ClusterFit FitOnCluster(const Fleet& fleet, estimator::Input input, const ClusterFitOptions& options,
                        const Progress& progress = {});

}  // namespace fleet
