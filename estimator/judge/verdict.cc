#include "estimator/judge/verdict.h"

#include "estimator/judge/kubelet_checks.h"

namespace estimator {

namespace {

std::vector<Obstacle> OfScheduler(const NodeModel& model, const NodeState& state, const Demand& demand) {
  const std::string& named = demand.constraints->node_name;
  return named.empty() || named != model.name() ? Obstacles(model, state, demand) : std::vector<Obstacle>();
}

Verdict OfKubelet(const NodeModel& model, const NodeState& state, const Demand& demand, Effort& effort) {
  Verdict verdict{.rejection = RejectionBeforeAllocation(model, demand), .stock_after = state.stock};
  if (!verdict.rejection) {
    verdict.admission = Admit(model.managers, demand.ask, verdict.stock_after, effort);
    verdict.rejection = verdict.admission.rejection;
  }
  if (!verdict.rejection) verdict.rejection = RejectionAfterAllocation(model, state, demand, verdict.preempts);
  return verdict;
}

}  // namespace

Verdict Judge(const NodeModel& model, const NodeState& state, const Demand& demand, Effort& effort) {
  Verdict verdict = OfKubelet(model, state, demand, effort);
  verdict.obstacles = OfScheduler(model, state, demand);
  return verdict;
}

std::optional<Admission> Placer::Place(Effort& effort) {
  const bool room = HasRoom(model_, state_, demand_);
  // A pod that names its node meets the kubelet alone, which does not count every resource.
  if (!room && demand_.constraints->node_name.empty()) return std::nullopt;
  Admission admission;
  // Once a pod has been let in beside a replica of its own, only resources can stop the next.
  if (placed_ < 2 || !room) {
    if (!OfScheduler(model_, state_, demand_).empty()) return std::nullopt;
    Verdict verdict = OfKubelet(model_, state_, demand_, effort);
    if (!verdict.fits()) return std::nullopt;
    admission = std::move(verdict.admission);
    state_.stock = std::move(verdict.stock_after);
  } else if (!demand_.ask.empty()) {
    trial_ = state_.stock;
    admission = Admit(model_.managers, demand_.ask, trial_, effort);
    if (admission.rejection) return std::nullopt;
    std::swap(state_.stock, trial_);
  }
  for (size_t i = 0; i < state_.requested.size(); ++i) state_.requested[i] += demand_.requests[i];
  if (placed_++ == 0) state_.pods.push_back(demand_.pod);
  return admission;
}

}  // namespace estimator
