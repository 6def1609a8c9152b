#include "extender/state/waiting_pods.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

namespace extender {

void WaitingPods::Note(const std::string& uid, std::shared_ptr<PodShape> shape, std::vector<bool> refused_on) {
  deferred_.erase(uid);
  if (refused_on.empty()) {
    pods_.erase(uid);
    return;
  }
  Waiting& waiting = pods_[uid];
  waiting.shape = std::move(shape);
  waiting.refused_on = std::move(refused_on);
  if (waiting.turn == 0) waiting.turn = ++last_turn_;
}

std::vector<std::string> WaitingPods::TakeAdmitted(TrackedNode& node, ClusterState& state, Instant now) {
  std::vector<decltype(pods_)::value_type*> refused;
  for (auto& entry : pods_) {
    const std::vector<bool>& refused_on = entry.second.refused_on;
    if (node.number() < refused_on.size() && refused_on[node.number()] && state.FindUnbound(entry.first) != nullptr &&
        !state.IsInFlight(entry.first))
      refused.push_back(&entry);
  }
  // By shape within a priority, so that each shape is judged once.
  std::ranges::sort(refused, {}, [](const auto* entry) {
    const Waiting& one = entry->second;
    return std::tuple(-one.shape->pod().priority.value_or(0), one.shape->id(), one.turn);
  });
  std::vector<std::string> admitted;
  std::optional<estimator::NodeState> filled;  // With the pods so far.
  uint64_t shape_without_room = 0;
  for (auto* entry : refused) {
    auto& [uid, waiting] = *entry;
    if (waiting.shape->id() == shape_without_room) continue;
    const Ruling::Kind ruling = node.Rule(*waiting.shape, uid, now).kind;
    if (ruling == Ruling::Kind::kRefused) continue;
    if (ruling == Ruling::Kind::kAdmitted) {
      const estimator::NodeModel& model = *node.View(now).model;
      if (!filled) filled = model.state;
      const estimator::Demand demand = DemandOf(model, waiting.shape->pod());
      estimator::Effort effort(estimator::kEffortForOnePod);
      estimator::Verdict verdict = JudgeAsKubelet(model, *filled, demand, effort);
      if (verdict.rejection && !admitted.empty()) {
        shape_without_room = waiting.shape->id();
        continue;
      }
      if (!verdict.rejection) Commit(demand, verdict, *filled);
    }
    waiting.refused_on[node.number()] = false;
    admitted.push_back(uid);
  }
  return admitted;
}

void WaitingPods::PutBack(const std::string& uid, const TrackedNode& node) {
  const auto waiting = pods_.find(uid);
  if (waiting != pods_.end() && node.number() < waiting->second.refused_on.size())
    waiting->second.refused_on[node.number()] = true;
}

std::vector<std::string> WaitingPods::TakeDeferred(size_t most, const ClusterState& state) {
  std::vector<std::string> taken;
  while (taken.size() < most && !deferred_.empty()) {
    std::string uid = std::move(deferred_.extract(deferred_.begin()).value());
    if (state.FindUnbound(uid) != nullptr) taken.push_back(std::move(uid));
  }
  return taken;
}

void WaitingPods::Prune(const ClusterState& state) {
  std::erase_if(pods_, [&](const auto& entry) { return state.FindUnbound(entry.first) == nullptr; });
}

}  // namespace extender
