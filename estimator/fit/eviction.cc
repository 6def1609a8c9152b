#include "estimator/fit/eviction.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace estimator {
namespace {

// About 20,000 simulations of a simple pod.
constexpr int64_t kSearchEffort = 3'000'000;
constexpr int64_t kEffortPerTrial = 100;

using Residents = std::vector<const Resident*>;

bool MayGo(const Resident& resident, int64_t priority) {
  const kube::Pod* pod = resident.pod.get();
  return pod != nullptr && !pod->Critical() && !pod->of_daemon_set && !pod->terminating &&
         pod->priority.value_or(0) < priority;
}

class Search {
 public:
  Search(const NodeModel& model, const NodeState& state, const Demand& demand, Residents candidates)
      : model_(model), state_(state), demand_(demand), candidates_(std::move(candidates)) {
    // Among sets of one size, the first found is then that of the least important pods.
    std::ranges::sort(candidates_, {},
                      [](const Resident* one) { return std::tuple(one->pod->priority.value_or(0), one->name); });
    std::map<std::string, size_t> positions;
    for (const Resident* candidate : candidates_) {
      const std::string effect = EffectOf(*candidate);
      if (effect.empty()) continue;
      const size_t position = positions.emplace(effect, kinds_.size()).first->second;
      if (position == kinds_.size()) kinds_.emplace_back();
      kinds_[position].push_back(candidate);
    }
  }

  // A quick guess bounds the size. Each smaller size is then tried in full, for as long as the effort lasts.
  std::pair<Residents, bool> Run() {
    Residents best = Guess();
    for (size_t size = 1; size < (best.empty() ? candidates_.size() + 1 : best.size()) && !effort_.exhausted();
         ++size) {
      if (Choose(0, size)) return {chosen_, true};
    }
    return {best, !effort_.exhausted()};
  }

 private:
  // Pods whose removal does the same to this pod's verdict are interchangeable. Empty if it does nothing.
  std::string EffectOf(const Resident& resident) const {
    const Managers& managers = model_.managers;
    const ContainerRequest ask = demand_.ask.Combined();
    std::string effect;
    if (Repels(resident)) effect += resident.name;
    for (size_t i = 0; i < resident.requests.size(); ++i) {
      if (IsShort(model_, state_, demand_, i) && resident.requests[i] > 0)
        effect += fmt::format("r{}={};", i, resident.requests[i]);
    }
    if (ask.cpus > 0 && !resident.held.cpus.empty()) {
      // Which very CPUs are free decides what a later container has left.
      if (demand_.ask.containers.size() > 1 || managers.full_cores_only) effect += ExactCpus(resident);
      for (const topology::CpuSet& cpus : managers.numa_cpus)
        effect += fmt::format("c{};", cpus.CountCommon(resident.held.cpus));
    }
    if (!ask.memory.empty()) {
      for (const PinnedMemory& block : resident.held.memory)
        effect += fmt::format("m{},{},{};", block.type, block.bytes, block.nodes);
    }
    if (!ask.devices.empty() && !resident.held.devices.empty())
      effect += fmt::format("d{}", fmt::join(resident.held.devices, ","));
    return effect;
  }

  std::string ExactCpus(const Resident& resident) const {
    if (demand_.ask.containers.size() > 1) return resident.held.cpus.ToString() + ";";
    return fmt::format("s{};", resident.held.cpus.CountCommon(model_.managers.reserved_cores));
  }

  // Whether it matters to the pod's ports or affinities.
  bool Repels(const Resident& resident) const {
    const auto rules = [&](std::vector<const kube::Pod*> pods) {
      const NodeState state{.requested = std::vector<int64_t>(model_.resources.size()), .pods = std::move(pods)};
      std::string messages;
      for (const Obstacle& obstacle : Obstacles(model_, state, demand_)) messages += obstacle.message;
      return messages;
    };
    return rules({resident.pod.get()}) != rules({});
  }

  bool FitsWithout(const Residents& gone) {
    if (!effort_.Spend(kEffortPerTrial)) return false;
    trial_ = state_;
    for (const Resident* resident : gone) Remove(model_, *resident, trial_);
    return HasRoom(model_, trial_, demand_) && Judge(model_, trial_, demand_, effort_).fits() && !effort_.exhausted();
  }

  // Removes pods in that order until it fits, then spares each that turns out not to matter.
  Residents Greedy(const Residents& order) {
    Residents gone;
    for (const Resident* next : order) {
      gone.push_back(next);
      if (!FitsWithout(gone)) continue;
      for (size_t i = gone.size() - 1; i-- > 0;) {
        Residents fewer = gone;
        fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
        if (FitsWithout(fewer)) gone = std::move(fewer);
      }
      return gone;
    }
    return {};
  }

  // The largest pods first: those on each NUMA node in turn, and then anywhere.
  Residents Guess() {
    const Managers& managers = model_.managers;
    Residents best;
    for (size_t node = 0; node <= managers.nodes(); ++node) {
      const auto is_here = [&](const Resident* one) {
        return node < managers.nodes() &&
               (one->held.cpus.CountCommon(managers.numa_cpus[node]) > 0 ||
                std::ranges::any_of(
                    one->held.memory, [&](const PinnedMemory& block) { return (block.nodes & Bit(node)) != 0; }));
      };
      Residents order;
      for (const Residents& kind : kinds_) order.insert(order.end(), kind.begin(), kind.end());
      if (node < managers.nodes() && std::ranges::none_of(order, is_here)) continue;
      std::ranges::stable_sort(order, std::greater(),
                               [&](const Resident* one) { return std::pair(is_here(one), Size(*one)); });
      if (Residents found = Greedy(order); !found.empty() && (best.empty() || found.size() < best.size()))
        best = std::move(found);
    }
    return best;
  }

  // How much of the pod's requests it would free.
  double Size(const Resident& resident) const {
    double size = 0;
    for (size_t i = 0; i < resident.requests.size(); ++i) {
      const int64_t wanted = demand_.requests[i];
      if (wanted > 0) size += static_cast<double>(std::min(resident.requests[i], wanted)) / static_cast<double>(wanted);
    }
    return size;
  }

  // Whether `count` more pods, from that kind on, could free enough on the node as a whole.
  bool CouldMakeRoom(size_t kind, size_t count) {
    for (size_t i = 0; i < model_.resources.size(); ++i) {
      if (!IsShort(model_, state_, demand_, i)) continue;
      int64_t lacking = demand_.requests[i] + state_.requested[i] - model_.resources[i].allocatable;
      for (const Resident* resident : chosen_) lacking -= resident->requests[i];
      int64_t largest = 0;
      for (size_t k = kind; k < kinds_.size(); ++k) largest = std::max(largest, kinds_[k].front()->requests[i]);
      if (lacking > 0 && (largest == 0 || (lacking - 1) / largest >= static_cast<int64_t>(count))) return false;
    }
    return true;
  }

  bool Choose(size_t kind, size_t count) {
    if (count == 0) return FitsWithout(chosen_);
    if (kind == kinds_.size() || !effort_.Spend(5) || !CouldMakeRoom(kind, count)) return false;
    const size_t most = std::min(count, kinds_[kind].size());
    chosen_.insert(chosen_.end(), kinds_[kind].begin(), kinds_[kind].begin() + static_cast<std::ptrdiff_t>(most));
    for (size_t taken = most; taken > 0; --taken) {
      if (Choose(kind + 1, count - taken)) return true;
      chosen_.pop_back();
    }
    return Choose(kind + 1, count);
  }

  const NodeModel& model_;
  const NodeState& state_;
  const Demand& demand_;
  Residents candidates_;
  std::vector<Residents> kinds_;
  Residents chosen_;
  NodeState trial_;
  Effort effort_{kSearchEffort};
};

}  // namespace

EvictionAdvice AdviseEviction(const NodeModel& model, const NodeState& state, const Demand& demand, int64_t priority) {
  Residents candidates;
  for (const Resident& resident : model.residents) {
    if (MayGo(resident, priority)) candidates.push_back(&resident);
  }
  EvictionAdvice advice{.priority = priority};
  if (candidates.empty())
    advice.notes.push_back(fmt::format("no pod that may be evicted has a priority below {}", priority));
  auto [victims, proven] = Search(model, state, demand, std::move(candidates)).Run();
  advice.proven = proven;
  std::ranges::sort(victims, {}, &Resident::name);
  for (const Resident* victim : victims) advice.victims.push_back({victim->pod});
  return advice;
}

void AddBudgets(const BudgetReader& read, EvictionAdvice& advice) {
  std::map<std::string, std::vector<Victim*>> by_namespace;
  for (Victim& victim : advice.victims) by_namespace[victim.pod->name_space].push_back(&victim);
  for (const auto& [name_space, victims] : by_namespace) {
    std::vector<kube::Budget> budgets;
    try {
      budgets = read(name_space);
    } catch (const std::runtime_error& error) {
      advice.notes.push_back(fmt::format("the PodDisruptionBudgets of {} are unknown: {}", name_space, error.what()));
      continue;
    }
    for (Victim* victim : victims) victim->budgets.emplace();
    for (const kube::Budget& budget : budgets) {
      int64_t covered = 0;
      for (Victim* victim : victims) {
        if (!kube::Matches(budget.pods, victim->pod->labels)) continue;
        victim->budgets->push_back(budget);
        ++covered;
      }
      if (covered > budget.disruptions_allowed) {
        advice.notes.push_back(fmt::format("the PodDisruptionBudget {}/{} allows {} disruptions now, and this takes {}",
                                           name_space, budget.name, budget.disruptions_allowed, covered));
      }
    }
  }
}

}  // namespace estimator
