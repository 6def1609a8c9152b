#include "fleet/fit/placement.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <queue>
#include <tuple>
#include <utility>

#include "estimator/fit/short_reason.h"
#include "fleet/fit/census.h"

namespace fleet {
namespace {

using estimator::Conclusion;
using estimator::Demand;
using estimator::Effort;
using estimator::Elsewhere;
using estimator::Filter;
using estimator::Obstacle;
using estimator::Verdict;

// Tries of a pod on a node, in one placement: some ten seconds. Only spread rules over several keys come near it.
constexpr int64_t kMostTries = 3'000'000;

enum class Manner : uint8_t { kSpread, kTight };

// Mirrors the default resources of the scheduler's LeastAllocated strategy.
double FreeShare(const estimator::NodeModel& model, const estimator::NodeState& state) {
  double share = 0;
  for (size_t i = 0; i < model.resources.size(); ++i) {
    const estimator::NodeResource& resource = model.resources[i];
    if ((resource.name == kube::kCpu || resource.name == kube::kMemory) && resource.allocatable > 0)
      share += static_cast<double>(estimator::Unrequested(model, state, i)) / static_cast<double>(resource.allocatable);
  }
  return share;
}

class Attempt {
 public:
  Attempt(std::span<const Outline> nodes, const estimator::Input& input, const estimator::NamespaceLabels* namespaces,
          estimator::Requirements requirements, Manner manner)
      : nodes_(nodes),
        input_(input),
        namespaces_(namespaces),
        requirements_(requirements),
        manner_(manner),
        committed_(nodes.size()) {
    for (const Outline& node : nodes) states_.push_back(node.model ? node.model->state : estimator::NodeState());
    result_.workloads.resize(input.workloads.size());
  }

  Placement Run(const std::vector<size_t>& order) && {
    std::vector<size_t> seeking;  // For pods that a later workload may bring. The scheduler would try them again.
    for (const size_t workload : order) {
      if (PlaceMore(workload)) continue;
      if (input_.workloads[workload].pod->constraints->affinity.empty()) {
        NoteWhatStopsIt();
      } else {
        seeking.push_back(workload);
      }
    }
    for (int64_t before = 0; std::exchange(before, commits_) != commits_;)
      std::erase_if(seeking, [&](size_t workload) { return PlaceMore(workload); });
    for (const size_t workload : seeking) {
      if (!PlaceMore(workload)) NoteWhatStopsIt();
    }
    return std::move(result_);
  }

 private:
  // The least comes first.
  struct Turn {
    int64_t replicas = 0;
    double rank = 0;
    size_t node = 0;

    bool operator>(const Turn& other) const {
      return std::tie(replicas, rank, node) > std::tie(other.replicas, other.rank, other.node);
    }
  };

  // Returns whether all its pods have a place now.
  bool PlaceMore(size_t workload) {
    workload_ = workload;
    census_.emplace(*input_.workloads[workload].pod, namespaces_);
    for (size_t node = 0; node < nodes_.size(); ++node) {
      if (nodes_[node].model) census_->Add(*nodes_[node].model, states_[node]);
    }
    placement().on_each_node = input_.workloads[workload].kind == "DaemonSet";
    unserved_ = placement().on_each_node ? PlaceOnEach() : PlaceReplicas();
    return placement().placed == placement().wanted;
  }

  void NoteWhatStopsIt() {
    for (const size_t node : unserved_) NoteWhyNot(node);
    if (!result_.impasse) NoteImpasse();
  }

  // Returns the nodes that the next replica could be asked to go to.
  std::vector<size_t> PlaceReplicas() {
    placement().wanted = input_.workloads[workload_].wanted;
    std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
    std::vector<size_t> selected;
    for (size_t node = 0; node < nodes_.size(); ++node) {
      if (nodes_[node].selected) selected.push_back(node);
      if (nodes_[node].is_candidate()) turns.push(TurnOf(node));
    }
    std::vector<Turn> too_crowded;  // For a spread rule, until the other domains have caught up.
    std::vector<int64_t> least = census_->LeastByRule();
    while (placement().placed < placement().wanted && !turns.empty()) {
      placement().cut_short = !tries_.Spend();
      if (placement().cut_short) break;
      const Turn turn = turns.top();
      turns.pop();
      if (const std::optional<std::vector<Obstacle>> refusal = TryOn(turn.node)) {
        const auto is_spread = [](const Obstacle& one) { return one.filter == Filter::kPodTopologySpread; };
        if (!refusal->empty() && std::ranges::all_of(*refusal, is_spread)) too_crowded.push_back(turn);
        continue;
      }
      turns.push(TurnOf(turn.node));
      std::vector<int64_t> now = census_->LeastByRule();
      if (now == least) continue;
      least = std::move(now);
      for (const Turn& waiting : std::exchange(too_crowded, {})) turns.push(waiting);
    }
    return selected;
  }

  // Returns the nodes that got none.
  std::vector<size_t> PlaceOnEach() {
    std::vector<size_t> unserved;
    placement().wanted = placement().placed;
    for (size_t node = 0; node < nodes_.size(); ++node) {
      const Outline& outline = nodes_[node];
      if (!outline.selected || outline.Runs(workload_) || placement().replicas.contains(node)) continue;
      if (outline.model && WhyNoDaemonPod(*outline.model, *outline.pods[workload_])) continue;
      ++placement().wanted;
      if (!outline.is_candidate() || TryOn(node)) unserved.push_back(node);
    }
    return unserved;
  }

  Turn TurnOf(size_t node) {
    const double free = FreeShare(*nodes_[node].model, states_[node]);
    if (manner_ == Manner::kTight) return {.rank = free, .node = node};
    const auto here = placement().replicas.find(node);
    return {.replicas = here == placement().replicas.end() ? 0 : here->second, .rank = -free, .node = node};
  }

  // Puts one replica there. If it does not fit, returns the scheduler's obstacles, of which there may be none.
  std::optional<std::vector<Obstacle>> TryOn(size_t node) {
    const estimator::NodeModel& model = *nodes_[node].model;
    estimator::NodeState& state = states_[node];
    const Elsewhere elsewhere = census_->For(model, state);
    const Demand demand = DemandOf(model, *nodes_[node].pods[workload_], &elsewhere);
    Effort effort(estimator::kEffortForOnePod);
    Verdict verdict = Judge(model, state, demand, effort);
    if (!verdict.fits()) return std::move(verdict.obstacles);
    estimator::Shortcomings shortcomings = ShortcomingsOf(model, demand, verdict.admission);
    if (!requirements_.FirstUnmetBy(shortcomings).empty()) return std::vector<Obstacle>();
    if (!shortcomings.not_pinned.empty() || !shortcomings.not_aligned.empty())
      placement().shortcomings.try_emplace(node, std::move(shortcomings));
    result_.relied_on_guess = result_.relied_on_guess || verdict.admission.relied_on_guess;
    census_->Remove(model, state);
    Commit(demand, verdict, state);
    census_->Add(model, state);
    committed_[node].push_back(workload_);
    ++placement().replicas[node];
    ++placement().placed;
    ++commits_;
    return std::nullopt;
  }

  void NoteWhyNot(size_t node) {
    const Outline& outline = nodes_[node];
    if (!outline.model) {
      placement().may_fit.push_back(node);
      return;
    }
    const estimator::NodeModel& model = *outline.model;
    const Elsewhere elsewhere = census_->For(model, states_[node]);
    const Demand demand = DemandOf(model, *outline.pods[workload_], &elsewhere);
    Effort effort(estimator::kEffortForOnePod);
    const Verdict verdict = Judge(model, states_[node], demand, effort);
    const bool ruled_out =
        outline.is_candidate() ? verdict.conclusion() == Conclusion::kDoesNotFit : !verdict.obstacles.empty();
    if (ruled_out) {
      placement()
          .refused[ShortReason(model, verdict, NumaTable(model.managers, states_[node], demand, verdict))]
          .push_back(node);
    } else {
      placement().may_fit.push_back(node);
    }
  }

  void NoteImpasse() {
    Impasse& impasse = result_.impasse.emplace(Impasse{.workload = workload_, .committed = committed_});
    impasse.elsewhere.resize(nodes_.size());
    for (size_t node = 0; node < nodes_.size(); ++node) {
      if (nodes_[node].is_candidate()) impasse.elsewhere[node] = census_->For(*nodes_[node].model, states_[node]);
    }
  }

  WorkloadPlacement& placement() { return result_.workloads[workload_]; }

  std::span<const Outline> nodes_;
  const estimator::Input& input_;
  const estimator::NamespaceLabels* namespaces_;
  estimator::Requirements requirements_;
  Manner manner_;
  std::vector<estimator::NodeState> states_;    // By node.
  std::vector<std::vector<size_t>> committed_;  // As in an Impasse.
  size_t workload_ = 0;                         // The one that is being placed.
  std::optional<Census> census_;                // For that one.
  std::vector<size_t> unserved_;                // The nodes that were asked for its next pod in vain.
  int64_t commits_ = 0;
  Effort tries_{kMostTries};
  Placement result_;
};

// DaemonSets have no choice of node, and then come those with devices, the most CPUs and the most memory.
std::vector<size_t> LargestFirst(const estimator::Input& input, std::vector<size_t> order) {
  std::vector<std::tuple<bool, bool, kube::Quantity, kube::Quantity>> sizes;
  for (const estimator::Workload& workload : input.workloads) {
    const kube::ResourceList requests = kube::EffectiveRequests(*workload.pod);
    const bool has_devices =
        std::ranges::any_of(requests, [](const auto& request) { return kube::IsExtended(request.first); });
    sizes.emplace_back(workload.kind == "DaemonSet", has_devices, kube::AmountOf(requests, kube::kCpu),
                       kube::AmountOf(requests, kube::kMemory));
  }
  std::ranges::stable_sort(order, [&](size_t a, size_t b) { return sizes[a] > sizes[b]; });
  return order;
}

}  // namespace

Conclusion WorkloadPlacement::conclusion() const {
  if (placed == wanted) return Conclusion::kFits;
  if (on_each_node && !refused.empty()) return Conclusion::kDoesNotFit;
  return cut_short || !may_fit.empty() ? Conclusion::kUnknown : Conclusion::kDoesNotFit;
}

Conclusion Placement::conclusion() const {
  for (const Conclusion worst : {Conclusion::kDoesNotFit, Conclusion::kUnknown}) {
    if (std::ranges::count(workloads, worst, &WorkloadPlacement::conclusion) > 0) return worst;
  }
  return Conclusion::kFits;
}

Placement Place(std::span<const Outline> nodes, const estimator::Input& input,
                const estimator::NamespaceLabels* namespaces, estimator::Requirements requirements) {
  std::vector<size_t> order(input.workloads.size());
  std::iota(order.begin(), order.end(), 0);
  Placement spread = Attempt(nodes, input, namespaces, requirements, Manner::kSpread).Run(order);
  if (spread.conclusion() == Conclusion::kFits || order.size() == 1) return spread;
  Placement tight = Attempt(nodes, input, namespaces, requirements, Manner::kTight).Run(LargestFirst(input, order));
  return tight.conclusion() == Conclusion::kFits ? std::move(tight) : std::move(spread);
}

}  // namespace fleet
