#include "fleet/plan/own_kinds.h"

#include <fmt/format.h>

#include <set>
#include <string>

#include "estimator/packing/ground.h"
#include "estimator/templates/origins.h"

namespace fleet {
namespace {

using estimator::NodeModel;

std::string KindKey(const NodeModel& model, const std::set<std::string>& label_keys) {
  const estimator::Managers& managers = model.managers;
  std::string key =
      fmt::format("{} {} {}", TermsOf(model), static_cast<int>(managers.topology.policy), managers.nodes());
  // Equal machines differ by some pages.
  for (const estimator::NodeResource& resource : model.resources) {
    const int64_t unit = kube::IsMeasuredInBytes(resource.name) ? int64_t{1} << 30U : 1;
    if (resource.by_kubelet) key += fmt::format(" {}", (resource.allocatable + (unit / 2)) / unit);
  }
  for (const kube::Taint& taint : model.node().taints) {
    if (!estimator::IsPassing(taint)) key += "\n" + kube::ToString(taint);
  }
  for (const auto& [name, value] : model.node().labels) {
    if (label_keys.contains(name)) key += fmt::format("\n{}={}", name, value);
  }
  return key;
}

}  // namespace

std::vector<size_t> FirstOfEachKind(std::span<const estimator::ExistingNode> nodes, const estimator::Input& input) {
  std::set<std::string> label_keys;
  for (const estimator::Workload& workload : input.workloads) estimator::AddLabelKeysOf(*workload.pod, label_keys);
  for (const estimator::ExistingNode& node : nodes) {
    for (const kube::Pod* pod : node.model->state.pods) {
      if (pod->constraints_for_moving && !pod->of_daemon_set)
        estimator::AddLabelKeysOf({.anti_affinity = pod->anti_affinity, .constraints = pod->constraints_for_moving},
                                  label_keys);
    }
  }
  label_keys.erase(kube::kHostnameLabel);
  std::set<std::string> seen;
  std::vector<size_t> firsts;
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (nodes[i].is_selected && nodes[i].is_known && seen.insert(KindKey(*nodes[i].model, label_keys)).second)
      firsts.push_back(i);
  }
  return firsts;
}

}  // namespace fleet
