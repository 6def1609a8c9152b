#include "estimator/fit/unchecked.h"

#include <algorithm>

#include "estimator/judge/affinity.h"

namespace estimator {

std::vector<NotEvaluated> UncheckedOnNode(const NodeModel& model, const NodeState& state, const Demand& demand) {
  const kube::Constraints& constraints = *demand.constraints;
  std::vector<NotEvaluated> list;
  const auto add = [&](Unchecked what) { list.push_back({.what = what}); };

  if (MeetsAffinity(model, state, demand) == Answer::kUnknown) add(Unchecked::kPodAffinity);
  if (MeetsOwnAntiAffinity(model, state, demand) == Answer::kUnknown) add(Unchecked::kPodAntiAffinity);
  if (MeetsOthersAntiAffinity(model, state, demand) == Answer::kUnknown) add(Unchecked::kOthersAntiAffinity);
  const auto any_unknown = [&](bool repels, size_t terms) {
    for (size_t term = 0; term < terms; ++term) {
      if (HasPreferredNeighbour(model, state, demand, repels, term) == Answer::kUnknown) return true;
    }
    return false;
  };
  if (any_unknown(false, constraints.preferred_affinity.size()) ||
      any_unknown(true, constraints.preferred_anti_affinity.size()))
    add(Unchecked::kPreferredPodTerms);

  if (!model.cluster_known()) {
    const bool selects_nodes = !constraints.node_selector.empty() || constraints.required_node_terms ||
                               !constraints.preferred_node_terms.empty();
    if (selects_nodes) add(Unchecked::kNodeSelection);
    if (!demand.pod->host_ports.empty()) add(Unchecked::kHostPorts);
    if (!constraints.node_features.empty()) add(Unchecked::kNodeFeatures);
  }
  if (!model.snapshot.cnr && !demand.pod->qos_level.empty()) add(Unchecked::kCnrTaints);
  for (size_t i = 0; i < model.resources.size(); ++i) {
    if (demand.requests[i] > 0 && !model.resources[i].known)
      list.push_back({.what = Unchecked::kResourceAmount, .resource = model.resources[i].name});
  }
  for (const std::string& resource : demand.left_to_dra) list.push_back({Unchecked::kDraResource, resource});
  return list;
}

}  // namespace estimator
