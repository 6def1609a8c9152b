#include "extender/judge/victims.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "estimator/fit/eviction.h"
#include "estimator/judge/unlisted_pods.h"
#include "fleet/fit/census.h"

namespace extender {
namespace {

using estimator::Demand;
using estimator::NodeModel;
using estimator::NodeState;
using estimator::Resident;
using Residents = std::vector<const Resident*>;
using Pods = std::vector<const kube::Pod*>;

// One pod's way into one node.
class Preemption {
 public:
  Preemption(const NodeModel& model, const kube::Pod& pod, const Demand& demand,
             std::span<const kube::Pod* const> nominees)
      : model_(model), pod_(pod), demand_(demand), nominees_(nominees), state_(model.state) {
    for (const Resident& resident : model.residents) {
      if (MayHaveLeft(resident)) {
        Remove(model, resident, state_);
      } else {
        staying_.push_back(&resident);
      }
    }
  }

  // Only the scheduler sees the other nodes and the volumes, so a victim that it may have picked for those stays one.
  // So does one that is terminating, which costs nothing.
  Pods KeepOf(const std::vector<std::string>& proposed_uids) {
    Pods kept;
    Residents proposed;
    for (const Resident& resident : model_.residents) {
      if (!resident.pod || std::ranges::count(proposed_uids, resident.pod->uid) == 0) continue;
      if (resident.pod->terminating) {
        kept.push_back(resident.pod.get());
      } else {
        proposed.push_back(&resident);
      }
    }
    Residents needed;
    for (const Resident* victim : proposed) {
      if (fleet::Census::Matters(*victim->pod, pod_) || MayBeForVolumes(*victim, proposed)) needed.push_back(victim);
    }
    for (const Resident* victim : needed) {
      Remove(model_, *victim, state_);
      std::erase(staying_, victim);
      kept.push_back(victim->pod.get());
    }
    return kept;
  }

  // The further victims. Nothing if none would do.
  std::optional<Pods> Fewest() const {
    const NodeState state = WithNominees(state_);
    if (VerdictOn(state, demand_).fits()) return Pods();
    const estimator::EvictionAdvice advice =
        AdviseEviction(model_, state, demand_, pod_.priority.value_or(0), staying_);
    if (advice.victims.empty()) return std::nullopt;
    Pods victims;
    NodeState after = state_;
    for (const estimator::Victim& victim : advice.victims) {
      Remove(model_, **std::ranges::find(staying_, victim.pod, &Resident::pod), after);
      victims.push_back(victim.pod.get());
    }
    // A nominee whose own victims are not terminating yet would take this room first.
    if (!VerdictOn(WithNominees(std::move(after)), demand_).fits()) return std::nullopt;
    return victims;
  }

  // Returns whether any pod that could be a victim no longer can.
  bool Spare(const DisruptionBudgets::Breach& breach) {
    return 0 < std::erase_if(staying_, [&](const Resident* resident) {
             const kube::Pod* const pod = resident->pod.get();
             return pod->name_space == breach.name_space && kube::Matches(breach.pods, pod->labels) &&
                    std::ranges::count(breach.allowed, pod) == 0;
           });
  }

 private:
  estimator::Verdict VerdictOn(const NodeState& state, const Demand& demand) const {
    estimator::Effort effort(estimator::kEffortForOnePod);
    return Judge(model_, state, demand, effort);
  }

  NodeState WithNominees(NodeState state) const {
    for (const kube::Pod* nominee : nominees_) {
      const Demand demand = DemandOf(model_, *nominee);
      if (estimator::Verdict verdict = VerdictOn(state, demand); verdict.fits()) Commit(demand, verdict, state);
    }
    return state;
  }

  // It may hold the pod's claim, or a place among the node's attached volumes. That is so if the totals do not explain
  // why it was picked. Where the scheduler's choice lets the pod in anyway, the doubt is not worth another choice.
  bool MayBeForVolumes(const Resident& victim, const Residents& proposed) const {
    if (!pod_.volume_claims || !victim.pod->volume_claims) return false;
    NodeState state = state_;
    for (const Resident* other : proposed) {
      if (other != &victim) Remove(model_, *other, state);
    }
    if (VerdictOn(WithNominees(state), demand_).obstacles.empty()) return true;
    Remove(model_, victim, state);
    return VerdictOn(WithNominees(std::move(state)), demand_).fits();
  }

  const NodeModel& model_;
  const kube::Pod& pod_;
  const Demand& demand_;
  std::span<const kube::Pod* const> nominees_;
  NodeState state_;    // Without the pods that are leaving or kept as victims.
  Residents staying_;  // Those of its residents that may yet be chosen.
};

Pods Joined(Pods first, const Pods& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// One that is terminating is no further disruption.
std::vector<DisruptionBudgets::Breach> BreachesOf(Pods victims, const DisruptionBudgets& budgets) {
  std::erase_if(victims, [](const kube::Pod* pod) { return pod->terminating; });
  return budgets.BrokenBy(victims);
}

// As the scheduler does, it breaks a budget only if it finds no other way.
std::optional<Pods> FewestWithinBudgets(Preemption& preemption, const Pods& kept, const DisruptionBudgets& budgets) {
  std::optional<Pods> fewest = preemption.Fewest();
  for (std::optional<Pods> chosen = fewest; chosen; chosen = preemption.Fewest()) {
    bool spared_any = false;
    for (const auto& breach : BreachesOf(Joined(kept, *chosen), budgets)) spared_any |= preemption.Spare(breach);
    if (!spared_any) return chosen;
  }
  return fewest;
}

}  // namespace

std::optional<Victims> VictimsFor(const NodeView& node, const kube::Pod& pod, const Victims& proposed,
                                  std::span<const kube::Pod* const> nominees, const DisruptionBudgets& budgets,
                                  const Leniency& leniency) {
  const bool passes_unjudged = node.standing == Standing::kStale ? leniency.pass_stale : leniency.pass_without_state;
  if (!node.model) return passes_unjudged ? std::optional(proposed) : std::nullopt;
  const Demand demand = DemandOf(*node.model, pod);
  if (demand.of_managers.empty()) return proposed;
  if (node.standing == Standing::kStale) return passes_unjudged ? std::optional(proposed) : std::nullopt;

  Preemption preemption(*node.model, pod, demand, nominees);
  const Pods kept = preemption.KeepOf(proposed.uids);
  const std::optional<Pods> further = FewestWithinBudgets(preemption, kept, budgets);
  if (!further) return std::nullopt;
  const Pods all = Joined(kept, *further);
  // The pod will fit as it is, once the pods that are leaving have gone.
  if (all.empty()) return std::nullopt;

  std::set<const kube::Pod*> beyond_budgets;
  for (const auto& breach : BreachesOf(all, budgets)) beyond_budgets.insert(breach.beyond.begin(), breach.beyond.end());
  Victims victims{.budget_violations = std::ssize(beyond_budgets)};
  for (const kube::Pod* victim : all) victims.uids.push_back(victim->uid);
  return victims;
}

}  // namespace extender
