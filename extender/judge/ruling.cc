#include "extender/judge/ruling.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "estimator/fit/short_reason.h"
#include "estimator/judge/kubelet_checks.h"
#include "estimator/judge/unlisted_pods.h"
#include "extender/judge/counted_admission.h"
#include "extender/judge/score.h"

namespace extender {
namespace {

using estimator::Demand;
using estimator::Effort;
using estimator::NodeModel;
using estimator::NodeState;
using estimator::Verdict;

// Up to this many, every combination of them is tried.
constexpr size_t kFewLeaving = 6;

Ruling Refusal(std::string reason) { return {.kind = Ruling::Kind::kRefused, .reason = std::move(reason)}; }

// Thousands of nodes in a row give the same.
const std::string& LackOfCpusText(int64_t cpus) {
  thread_local std::pair<int64_t, std::string> last;
  if (last.first != cpus) last = {cpus, estimator::NoNumaNodeWithCpus(cpus)};
  return last.second;
}

Verdict KubeletsVerdict(const NodeModel& model, const NodeState& state, const Demand& demand) {
  Effort effort(estimator::kEffortForOnePod);
  return JudgeAsKubelet(model, state, demand, effort);
}

// More free resources can turn a verdict to no: an init container may then take a place to which the next is tied.
bool IsAdmittedWhoeverHasLeft(const NodeView& node, const Demand& demand) {
  const NodeModel& model = *node.model;
  const size_t count = node.leavers.size();
  NodeState state;
  const auto admitted_without = [&](const auto& has_left) {
    state = model.state;
    for (size_t i = 0; i < count; ++i) {
      if (has_left(i)) Remove(model, node.leavers[i], state);
    }
    return !KubeletsVerdict(model, state, demand).rejection;
  };
  if (count <= kFewLeaving) {
    for (uint64_t set = 1; set < uint64_t{1} << count; ++set) {
      if (!admitted_without([set](size_t i) { return ((set >> i) & 1U) != 0; })) return false;
    }
    return true;
  }
  for (size_t one = 0; one < count; ++one) {
    if (!admitted_without([one](size_t i) { return i == one; }) ||
        !admitted_without([one](size_t i) { return i != one; }))
      return false;
  }
  return admitted_without([](size_t /*any*/) { return true; });
}

// A nominee comes once the terminating pods have gone, which its preemption has made them do.
size_t NomineesAdmitted(const NodeModel& model, NodeState state, std::span<const kube::Pod* const> nominees) {
  for (const estimator::Resident& resident : model.residents) {
    if (MayHaveLeft(resident)) Remove(model, resident, state);
  }
  size_t admitted = 0;
  for (const kube::Pod* nominee : nominees) {
    const Demand demand = DemandOf(model, *nominee);
    Verdict verdict = KubeletsVerdict(model, state, demand);
    if (!verdict.fits()) continue;
    Commit(demand, verdict, state);
    ++admitted;
  }
  return admitted;
}

bool LeavesRoomFor(std::span<const kube::Pod* const> nominees, const NodeModel& model, const Demand& demand,
                   Verdict verdict) {
  NodeState with_pod = model.state;
  Commit(demand, verdict, with_pod);
  return NomineesAdmitted(model, std::move(with_pod), nominees) >= NomineesAdmitted(model, model.state, nominees);
}

}  // namespace

std::optional<Ruling> RuleByCounting(const NodeView& node, const Demand& demand) {
  if (!node.tally || !node.leavers.empty()) return std::nullopt;
  const std::optional<CountedAdmission> counted = AdmitByCounting(*node.tally, demand.of_managers);
  if (!counted) return std::nullopt;
  const NodeModel& model = *node.model;
  const bool needs_checks = !node.leeway.SurelyPasses(demand);
  if (needs_checks && RejectionBeforeAllocation(model, demand)) return std::nullopt;
  Ruling ruling;
  if (counted->cpus_lacking > 0) {
    ruling = Refusal(LackOfCpusText(counted->cpus_lacking));
  } else {
    static const Verdict kWithoutDevices;
    if (needs_checks && CheckAfterAllocation(model, model.state, demand, kWithoutDevices).rejection)
      return std::nullopt;
    ruling.score = ScoreOf(counted->footprint);
  }
  ruling.holds_something = true;
  ruling.in_doubt = node.replay_in_doubt;
  return ruling;
}

Ruling RuleBySimulation(const NodeView& node, const Demand& demand, std::span<const kube::Pod* const> nominees) {
  const NodeModel& model = *node.model;
  const Verdict verdict = KubeletsVerdict(model, model.state, demand);
  Ruling ruling;
  if (verdict.rejection) {
    ruling = Refusal(ShortReason(model, verdict, NumaTable(model.managers, model.state, demand, verdict)));
  } else if (verdict.undecided) {
    ruling.kind = Ruling::Kind::kUnjudged;
  } else if (!node.leavers.empty() && !IsAdmittedWhoeverHasLeft(node, demand)) {
    ruling = Refusal("node(s) may reject the pod once their terminating pods or init containers have ended");
  } else if (!nominees.empty() && !LeavesRoomFor(nominees, model, demand, verdict)) {
    ruling = Refusal("node(s) keep their room for a nominated pod");
  } else {
    ruling.score = ScoreOf(FootprintOf(model.managers, demand.of_managers, verdict));
  }
  ruling.holds_something = true;
  ruling.in_doubt = node.replay_in_doubt || (verdict.admission.relied_on_guess && !model.simulated.empty());
  return ruling;
}

bool MayTouchManagers(const kube::Pod& pod) {
  const auto wants_devices = [](const kube::Container& container) {
    return std::ranges::any_of(container.resources.limits,
                               [](const auto& limit) { return kube::IsExtended(limit.first); });
  };
  return kube::QosOf(pod) == kube::QosClass::kGuaranteed || std::ranges::any_of(pod.containers, wants_devices);
}

Ruling RuleOn(const NodeView& node, const Demand* demand, std::span<const kube::Pod* const> nominees,
              const Leniency& leniency) {
  if (node.standing == Standing::kNoState)
    return leniency.pass_without_state ? Ruling{.kind = Ruling::Kind::kUnjudged}
                                       : Refusal("node(s) have no admission state");
  if (demand != nullptr && demand->of_managers.empty()) return {.score = kScoreWithoutPinning};
  if (demand != nullptr && node.standing == Standing::kCurrent) {
    std::optional<Ruling> counted = nominees.empty() ? RuleByCounting(node, *demand) : std::nullopt;
    return counted ? std::move(*counted) : RuleBySimulation(node, *demand, nominees);
  }
  if (!leniency.pass_stale) return Refusal("node(s) have a stale admission state");
  return {.kind = Ruling::Kind::kUnjudged, .holds_something = true};
}

}  // namespace extender
