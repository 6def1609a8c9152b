// Carries a plan out pod by pod, with none of the packer's own reckoning: each pod meets the scheduler's filters, given
// the pods on all other nodes, and then the kubelet.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "estimator/packing/node_kind.h"
#include "fleet/fit/census.h"

class Replay {
 public:
  explicit Replay(const std::vector<estimator::Item>& items) : items_(items) {}

  void AddNode(std::shared_ptr<const estimator::NodeModel> model, const estimator::NodeState& state,
               const std::vector<estimator::Placement>& pods) {
    for (const estimator::Placement& some : pods) {
      if (some.step > 0) steps_.emplace_back(some, models_.size());
    }
    models_.push_back(std::move(model));
    states_.push_back(state);
  }

  // All of them are there before the first pod comes. Spare ones come after the last.
  void AddNodes(const estimator::NodeKind& kind) {
    for (const estimator::PlannedNodes& nodes : kind.plan) {
      for (int64_t i = 0; i < nodes.count && !nodes.pods.empty(); ++i) {
        auto model = std::make_shared<estimator::NodeModel>(*kind.model);
        model->snapshot.node->labels[kube::kHostnameLabel] = fmt::format("{}-{}", kind.name, nodes.first + i);
        AddNode(std::move(model), kind.empty, nodes.pods);
      }
    }
  }

  // The first pod that is refused, and why. Empty if there is none.
  std::string Run() {
    std::ranges::stable_sort(steps_, {}, [](const auto& step) { return step.first.step; });
    std::optional<fleet::Census> census;
    const kube::Pod* counted_for = nullptr;
    for (const auto& [some, node] : steps_) {
      const kube::Pod& pod = items_[some.item].pod();
      if (std::exchange(counted_for, &pod) != &pod) {
        census.emplace(pod, nullptr);
        for (size_t i = 0; i < models_.size(); ++i) census->Add(*models_[i], states_[i]);
      }
      for (int64_t i = 0; i < some.count; ++i) {
        if (std::string refusal = Bind(pod, node, *census); !refusal.empty()) return pod.name + ": " + refusal;
      }
    }
    return "";
  }

  int64_t bound() const { return bound_; }

 private:
  std::string Bind(const kube::Pod& pod, size_t node, fleet::Census& census) {
    const estimator::NodeModel& model = *models_[node];
    const estimator::Elsewhere elsewhere = census.For(model, states_[node]);
    const estimator::Demand demand = DemandOf(model, pod, &elsewhere);
    estimator::Effort effort(estimator::kEffortForOnePod);
    estimator::Verdict verdict = Judge(model, states_[node], demand, effort);
    if (!verdict.fits()) return Summary(verdict);
    census.Remove(model, states_[node]);
    Commit(demand, verdict, states_[node]);
    census.Add(model, states_[node]);
    ++bound_;
    return "";
  }

  const std::vector<estimator::Item>& items_;
  std::vector<std::shared_ptr<const estimator::NodeModel>> models_;
  std::vector<estimator::NodeState> states_;
  std::vector<std::pair<estimator::Placement, size_t>> steps_;
  int64_t bound_ = 0;
};
