#include "extender/judge/victims.h"

#include <algorithm>

#include "estimator/fit/eviction.h"
#include "estimator/judge/unlisted_pods.h"
#include "fleet/fit/census.h"

namespace extender {

std::optional<std::vector<std::string>> VictimsFor(const NodeView& node, const kube::Pod& pod,
                                                   const std::vector<std::string>& proposed, const Leniency& leniency) {
  if (!node.model) return leniency.pass_without_state ? std::optional(proposed) : std::nullopt;
  const estimator::NodeModel& model = *node.model;
  const estimator::Demand demand = DemandOf(model, pod);
  if (demand.of_managers.empty()) return proposed;
  if (node.standing == Standing::kStale) return leniency.pass_stale ? std::optional(proposed) : std::nullopt;

  // Only the scheduler sees the other nodes, so a victim that it may have picked for affinity or spread stays one. So
  // does one that is terminating, which costs nothing.
  std::vector<std::string> victims;
  estimator::NodeState state = model.state;
  std::vector<const estimator::Resident*> staying;
  for (const estimator::Resident& resident : model.residents) {
    const bool is_proposed = resident.pod && std::ranges::count(proposed, resident.pod->uid) > 0;
    const bool is_kept = is_proposed && (resident.pod->terminating || fleet::Census::Matters(*resident.pod, pod));
    if (is_kept) victims.push_back(resident.pod->uid);
    if (is_kept || MayHaveLeft(resident)) {
      Remove(model, resident, state);
    } else {
      staying.push_back(&resident);
    }
  }
  estimator::Effort effort(estimator::kEffortForOnePod);
  if (!Judge(model, state, demand, effort).fits()) {
    const estimator::EvictionAdvice advice = AdviseEviction(model, state, demand, pod.priority.value_or(0), staying);
    if (advice.victims.empty()) return std::nullopt;
    for (const estimator::Victim& victim : advice.victims) victims.push_back(victim.pod->uid);
  }
  // The pod will fit as it is, once the pods that are leaving have gone.
  if (victims.empty()) return std::nullopt;
  return victims;
}

}  // namespace extender
