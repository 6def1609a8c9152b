#include "estimator/judge/leeway.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <span>

#include "estimator/judge/filters.h"

namespace estimator {
namespace {

bool IsOrdinary(const kube::Node& node) {
  const auto system = node.labels.find(kube::kOsLabel);
  return node.pressures.empty() && (system == node.labels.end() || system->second == "linux") &&
         std::ranges::count(node.taints, kube::kNoExecute, &kube::Taint::effect) == 0;
}

bool IsOrdinary(const Demand& demand) {
  const kube::Constraints& asked = *demand.constraints;
  return asked.sysctls.empty() && asked.node_selector.empty() && !asked.required_node_terms &&
         asked.node_name.empty() && asked.node_features.empty() && asked.operating_system.empty() &&
         demand.lacking.empty() && demand.pod->host_ports.empty() && !demand.pod->labels.contains(kube::kOsLabel);
}

}  // namespace

Leeway::Leeway(const NodeModel& model, const NodeState& state)
    : is_ordinary_(model.resources.size() <= unrequested_.size() && IsOrdinary(model.node())) {
  for (size_t i = 0; is_ordinary_ && i < model.resources.size(); ++i) {
    const bool is_checked = model.resources[i].by_kubelet && model.resources[i].known;
    unrequested_.at(i) = is_checked ? Unrequested(model, state, i) : std::numeric_limits<int64_t>::max();
  }
}

bool Leeway::SurelyPasses(const Demand& demand) const {
  return is_ordinary_ && IsOrdinary(demand) &&
         std::ranges::equal(demand.requests, std::span(unrequested_).first(demand.requests.size()), std::less_equal());
}

}  // namespace estimator
