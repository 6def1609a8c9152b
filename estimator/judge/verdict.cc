#include "estimator/judge/verdict.h"

#include <utility>

#include "estimator/judge/kubelet_checks.h"

namespace estimator {
namespace {

std::vector<Obstacle> SchedulerObstacles(const NodeModel& model, const NodeState& state, const Demand& demand) {
  const std::string& named = demand.constraints->node_name;
  const bool bypasses_scheduler = !named.empty() && named == model.name();
  if (bypasses_scheduler) return {};
  return Obstacles(model, state, demand);
}

}  // namespace

std::string_view NameOf(Conclusion conclusion) {
  if (conclusion == Conclusion::kUnknown) return "Unknown";
  return conclusion == Conclusion::kFits ? "Fits" : "DoesNotFit";
}

// Mirrors canAdmitPod in pkg/kubelet/allocation/allocation_manager.go, with the handlers in the order in which
// NewMainKubelet in pkg/kubelet/kubelet.go adds them.
Verdict JudgeAsKubelet(const NodeModel& model, const NodeState& state, const Demand& demand, Effort& effort) {
  Verdict verdict;
  verdict.rejection = RejectionBeforeAllocation(model, demand);
  if (verdict.rejection) return verdict;

  verdict.free_after = state.free;
  verdict.admission = Admit(model.managers, demand.of_managers, verdict.free_after, effort);
  // The managers refuse a pod for which the search gave up just as one for which there is no place.
  const bool gave_up = verdict.admission.rejection && effort.exhausted();
  if (gave_up) verdict.admission = {};
  verdict.rejection = verdict.admission.rejection;
  if (verdict.rejection) return verdict;

  PredicateResult last = CheckAfterAllocation(model, state, demand, verdict);
  verdict.rejection = std::move(last.rejection);
  verdict.preempts = last.preempts;
  verdict.undecided = gave_up && !verdict.rejection;
  return verdict;
}

Verdict Judge(const NodeModel& model, const NodeState& state, const Demand& demand, Effort& effort) {
  Verdict verdict = JudgeAsKubelet(model, state, demand, effort);
  verdict.obstacles = SchedulerObstacles(model, state, demand);
  return verdict;
}

void Commit(const Demand& demand, Verdict& verdict, NodeState& state) {
  if (!verdict.undecided && !demand.of_managers.empty()) std::swap(state.free, verdict.free_after);
  for (size_t i = 0; i < state.requested.size(); ++i)
    state.requested[i] = AddAmount(state.requested[i], demand.requests[i]);
  const bool is_replica = !state.pods.empty() && state.pods.back() == demand.pod;
  if (!is_replica) {
    state.pods.push_back(demand.pod);
  } else if (demand.elsewhere != nullptr) {  // Only then are spread constraints judged, which count replicas.
    auto& further = state.further_replicas;
    if (further.empty() || further.back().first != demand.pod) further.emplace_back(demand.pod, 0);
    ++further.back().second;
  }
}

std::string Summary(const Verdict& verdict) {
  if (!verdict.obstacles.empty()) return ToString(verdict.obstacles.front());
  if (verdict.rejection) return verdict.rejection->reason + ": " + verdict.rejection->message;
  if (verdict.preempts) return "the kubelet would have to evict other pods";
  if (verdict.undecided) return SearchCutShort().text;
  return "";
}

std::optional<Admission> Placer::Place(Effort& effort) {
  if (!NextFits(effort)) return std::nullopt;
  Commit(demand_, next_, state_);
  ++placed_;
  return std::exchange(next_.admission, {});
}

bool Placer::NextFits(Effort& effort) {
  const bool has_room = HasRoom(model_, state_, demand_);
  // A pod that names its node meets the kubelet alone, which does not count every resource.
  if (!has_room && demand_.constraints->node_name.empty()) return false;
  // Once a pod has been let in beside a replica of its own, only resources or its spread can stop the next.
  const bool known_to_suit_itself =
      placed_ >= 2 && (demand_.elsewhere == nullptr || demand_.constraints->spread.empty());
  if (!known_to_suit_itself || !has_room) {
    if (!SchedulerObstacles(model_, state_, demand_).empty()) return false;
    next_ = JudgeAsKubelet(model_, state_, demand_, effort);
    return next_.fits();
  }
  if (demand_.of_managers.empty()) return true;
  next_.free_after = state_.free;
  next_.admission = Admit(model_.managers, demand_.of_managers, next_.free_after, effort);
  return !next_.admission.rejection;
}

}  // namespace estimator
