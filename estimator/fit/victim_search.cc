#include "estimator/fit/victim_search.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "estimator/judge/affinity.h"
#include "estimator/judge/spread.h"

namespace estimator {
namespace {

// About 20,000 simulations of a simple pod.
constexpr int64_t kEffortForVictims = 3'000'000;
constexpr int64_t kEffortPerSetTried = 100;
constexpr int64_t kEffortPerBranch = 5;

using Residents = std::vector<const Resident*>;

// All that a resident's removal changes for the pod. Residents with equal effects are interchangeable.
struct RemovalEffect {
  std::string name;        // Set if it matters to the pod's ports or affinities, where no other can stand in for it.
  std::string exact_cpus;  // Set if it matters which very CPUs are freed.
  std::vector<int64_t> freed;  // Amounts and positions, in an order that is the same for all residents.

  auto operator<=>(const RemovalEffect&) const = default;
};

// Which of the rules about other pods the pod breaks beside just these.
std::array<bool, 4> RulesBrokenBeside(std::vector<const kube::Pod*> pods, const NodeModel& model,
                                      const Demand& demand) {
  const NodeState state{.pods = std::move(pods)};
  return {PortConflict(state, demand).has_value(), MeetsAffinity(model, state, demand) == Answer::kNo,
          MeetsOwnAntiAffinity(model, state, demand) == Answer::kNo,
          MeetsOthersAntiAffinity(model, state, demand) == Answer::kNo};
}

// Nothing if its removal does nothing for the pod.
std::optional<RemovalEffect> EffectOfRemoving(const Resident& resident, const NodeModel& model, const NodeState& state,
                                              const Demand& demand) {
  const Managers& managers = model.managers;
  const ContainerRequest wanted = demand.of_managers.Combined();
  const PodAllocation& held = resident.held;
  RemovalEffect effect;
  const auto add = [&](auto number) { effect.freed.push_back(static_cast<int64_t>(number)); };

  if (RulesBrokenBeside({resident.pod.get()}, model, demand) != RulesBrokenBeside({}, model, demand))
    effect.name = resident.name;
  for (const kube::SpreadRule& rule : demand.constraints->spread) {
    if (demand.elsewhere != nullptr) add(Counts(rule, *demand.pod, *resident.pod));
  }
  for (size_t i = 0; i < resident.requests.size(); ++i) {
    if (IsShort(model, state, demand, i)) add(resident.requests[i]);
  }
  if (wanted.cpus > 0) {
    // Which CPUs one container gets decides what the next has left.
    if (demand.of_managers.containers.size() > 1) effect.exact_cpus = held.cpus.ToString();
    if (managers.cpu_options.full_cores_only) add(held.cpus.CountCommon(managers.reserved_cores));
    for (const topology::CpuSet& cpus : managers.numa_cpus) add(cpus.CountCommon(held.cpus));
  }
  if (!wanted.devices.empty()) {
    for (size_t group = 0; group < managers.device_groups.size(); ++group)
      add(held.devices.empty() ? 0 : held.devices[group]);
  }
  // Last, since only these differ in number.
  if (!wanted.memory.empty()) {
    for (const PinnedMemory& block : held.memory) {
      add(block.type);
      add(block.bytes);
      add(block.nodes);
    }
  }
  const bool frees_nothing = std::ranges::all_of(effect.freed, [](int64_t number) { return number == 0; });
  if (effect.name.empty() && frees_nothing) return std::nullopt;
  return effect;
}

// The candidates that matter, in classes of interchangeable ones. The least important come first, both among the
// classes and within each.
std::vector<Residents> ClassesOf(Residents candidates, const NodeModel& model, const NodeState& state,
                                 const Demand& demand) {
  std::ranges::sort(candidates, {},
                    [](const Resident* one) { return std::tuple(one->pod->priority.value_or(0), one->name); });
  std::vector<Residents> classes;
  std::map<RemovalEffect, size_t> positions;
  for (const Resident* candidate : candidates) {
    std::optional<RemovalEffect> effect = EffectOfRemoving(*candidate, model, state, demand);
    if (!effect) continue;
    const auto [entry, is_new] = positions.emplace(std::move(*effect), classes.size());
    if (is_new) classes.emplace_back();
    classes[entry->second].push_back(candidate);
  }
  return classes;
}

bool HoldsOnNumaNode(const Resident& resident, const Managers& managers, size_t node) {
  const auto is_there = [node](const PinnedMemory& block) { return HasNode(block.nodes, node); };
  return resident.held.cpus.Overlaps(managers.numa_cpus[node]) || std::ranges::any_of(resident.held.memory, is_there);
}

// The sum, over the pod's requests, of the share of each that the resident would free.
double ShareFreed(const Resident& resident, const Demand& demand) {
  double sum = 0;
  for (size_t i = 0; i < resident.requests.size(); ++i) {
    const int64_t wanted = demand.requests[i];
    if (wanted > 0) sum += static_cast<double>(std::min(resident.requests[i], wanted)) / static_cast<double>(wanted);
  }
  return sum;
}

class VictimSearch {
 public:
  VictimSearch(const NodeModel& model, const NodeState& state, const Demand& demand, std::vector<Residents> classes)
      : model_(model), state_(state), demand_(demand), classes_(std::move(classes)) {
    for (const Residents& one : classes_) candidates_.insert(candidates_.end(), one.begin(), one.end());
  }

  // A quick guess bounds the size. Each smaller size is then tried in full, for as long as the effort lasts.
  VictimSet Run() {
    Residents guess = BestGuess();
    const size_t largest = guess.empty() ? candidates_.size() : guess.size() - 1;
    for (size_t size = 1; size <= largest && !effort_.exhausted(); ++size) {
      if (ChooseMore(0, size)) return {.residents = chosen_, .proven = true};
    }
    return {.residents = std::move(guess), .proven = !effort_.exhausted()};
  }

 private:
  // For certain. Once the effort is used up, nothing does, and Run then claims no proof.
  bool FitsWithout(const Residents& gone) {
    if (!effort_.Spend(kEffortPerSetTried)) return false;
    trial_ = state_;
    for (const Resident* resident : gone) Remove(model_, *resident, trial_);
    return HasRoom(model_, trial_, demand_) && Judge(model_, trial_, demand_, effort_).fits() && !effort_.exhausted();
  }

  // Tries the largest pods first: those on each NUMA node in turn, and then those anywhere.
  Residents BestGuess() {
    Residents best;
    const auto try_first = [&](const std::function<bool(const Resident*)>& goes_first) {
      Residents order = candidates_;
      std::ranges::stable_sort(order, std::greater(), [&](const Resident* one) {
        return std::pair(goes_first(one), ShareFreed(*one, demand_));
      });
      Residents found = RemoveInOrder(order);
      if (!found.empty() && (best.empty() || found.size() < best.size())) best = std::move(found);
    };
    for (size_t node = 0; node < model_.managers.nodes(); ++node) {
      const auto is_there = [&](const Resident* one) { return HoldsOnNumaNode(*one, model_.managers, node); };
      if (std::ranges::any_of(candidates_, is_there)) try_first(is_there);
    }
    try_first([](const Resident*) { return true; });
    return best;
  }

  // Until the pod fits. Empty if it never does.
  Residents RemoveInOrder(const Residents& order) {
    Residents gone;
    for (const Resident* next : order) {
      gone.push_back(next);
      if (FitsWithout(gone)) return SpareNeedless(std::move(gone));
    }
    return {};
  }

  // The last is needed, since the pod did not fit before it went. The others are tried from the back.
  Residents SpareNeedless(Residents gone) {
    for (size_t untried = gone.size() - 1; untried > 0; --untried) {
      Residents fewer = gone;
      fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(untried - 1));
      if (FitsWithout(fewer)) gone = std::move(fewer);
    }
    return gone;
  }

  // Adds `count` pods, from that class on, to `chosen_` in every way until the pod fits. If none does, `chosen_` is
  // as it was.
  bool ChooseMore(size_t first_class, size_t count) {
    if (count == 0) return FitsWithout(chosen_);
    if (first_class == classes_.size() || !effort_.Spend(kEffortPerBranch)) return false;
    if (!CouldFreeEnough(first_class, count)) return false;
    const Residents& alike = classes_[first_class];
    const size_t most = std::min(count, alike.size());
    chosen_.insert(chosen_.end(), alike.begin(), alike.begin() + static_cast<std::ptrdiff_t>(most));
    for (size_t taken = most; taken > 0; --taken) {
      if (ChooseMore(first_class + 1, count - taken)) return true;
      chosen_.pop_back();
    }
    return ChooseMore(first_class + 1, count);
  }

  // Whether `count` more pods, from that class on, could free enough on the node as a whole.
  bool CouldFreeEnough(size_t first_class, size_t count) const {
    for (size_t i = 0; i < model_.resources.size(); ++i) {
      if (!IsShort(model_, state_, demand_, i)) continue;
      int64_t lacking = demand_.requests[i] + state_.requested[i] - model_.resources[i].allocatable;
      for (const Resident* resident : chosen_) lacking -= resident->requests[i];
      if (lacking <= 0) continue;
      int64_t largest = 0;
      for (size_t k = first_class; k < classes_.size(); ++k)
        largest = std::max(largest, classes_[k].front()->requests[i]);
      if (largest == 0) return false;
      const int64_t fewest_needed = (lacking + largest - 1) / largest;
      if (fewest_needed > static_cast<int64_t>(count)) return false;
    }
    return true;
  }

  const NodeModel& model_;
  const NodeState& state_;
  const Demand& demand_;
  std::vector<Residents> classes_;
  Residents candidates_;  // Those of all classes.
  Residents chosen_;
  NodeState trial_;  // Kept between trials, so that its buffers are.
  Effort effort_{kEffortForVictims};
};

}  // namespace

VictimSet FindVictims(const NodeModel& model, const NodeState& state, const Demand& demand,
                      std::vector<const Resident*> candidates) {
  return VictimSearch(model, state, demand, ClassesOf(std::move(candidates), model, state, demand)).Run();
}

}  // namespace estimator
