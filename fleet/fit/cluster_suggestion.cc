#include "fleet/fit/cluster_suggestion.h"

#include <algorithm>
#include <limits>
#include <memory>
#include <vector>

#include "estimator/fit/sizing.h"
#include "fleet/fit/census.h"

namespace fleet {
namespace {

// Each size that is tried costs one for each node of each workload, and one for each pod. This is a few seconds.
constexpr int64_t kEffortForAllSizes = 1'000'000;

// The node on which one pod needs the least change. Its cores and NUMA nodes say which sizes are worth a try.
std::optional<size_t> MostPromisingNode(const ClusterFit& fit, size_t workload) {
  std::optional<size_t> best;
  double least = std::numeric_limits<double>::infinity();
  for (size_t node = 0; node < fit.nodes.size(); ++node) {
    if (!fit.nodes[node].is_candidate()) continue;
    const Prospect& prospect = fit.fits[node].prospects[workload];
    const double change =
        prospect.conclusion == estimator::Conclusion::kFits ? 0 : prospect.change_needed.value_or(least);
    if (change >= least) continue;
    least = change;
    best = node;
  }
  return best;
}

// For a lone pod the most promising node decides, unless the pod cares about other nodes' pods.
std::vector<Outline> NodesToTry(const ClusterFit& fit, size_t most_promising) {
  const estimator::Workload& first = fit.input.workloads.front();
  const bool is_lone_pod = fit.input.workloads.size() == 1 && fit.placement.workloads.front().wanted == 1 &&
                           !fit.placement.workloads.front().on_each_node && !Census::HasRules(*first.pod);
  return is_lone_pod ? std::vector{fit.nodes[most_promising]} : fit.nodes;
}

}  // namespace

std::optional<ClusterSuggestion> SuggestOnCluster(const ClusterFit& fit, const estimator::NamespaceLabels* namespaces,
                                                  estimator::Requirements requirements) {
  const auto& placements = fit.placement.workloads;
  const auto failed = std::ranges::find_if(placements, [](const auto& one) { return one.placed < one.wanted; });
  if (failed == placements.end() || failed->cut_short) return std::nullopt;
  const auto workload = static_cast<size_t>(failed - placements.begin());
  const std::optional<size_t> promising = MostPromisingNode(fit, workload);
  if (!promising) return std::nullopt;

  std::vector<Outline> nodes = NodesToTry(fit, *promising);
  estimator::Input input = fit.input;
  int64_t cost = 0;
  for (const WorkloadPlacement& one : placements) cost += std::ssize(nodes) + one.wanted;
  estimator::Effort effort(kEffortForAllSizes);
  const auto all_get_a_place = [&](const kube::Pod& pod) {
    if (!effort.Spend(cost)) return false;
    input.workloads[workload].pod = std::make_shared<const kube::Pod>(pod);
    for (Outline& node : nodes) {
      if (node.model) node.pods[workload] = PodOnNode(*node.model, input.workloads[workload].pod);
    }
    return Place(nodes, input, namespaces, requirements).workloads[workload].conclusion() ==
           estimator::Conclusion::kFits;
  };
  std::optional<kube::Pod> pod = Suggest(*fit.nodes[*promising].model, fit.input.workloads[workload], all_get_a_place);
  if (!pod && !effort.exhausted()) return std::nullopt;
  return ClusterSuggestion{.workload = workload, .pod = std::move(pod), .cut_short = effort.exhausted()};
}

}  // namespace fleet
