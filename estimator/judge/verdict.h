// What the scheduler and the kubelet would make of one pod.
#pragma once

#include <optional>
#include <vector>

#include "estimator/judge/filters.h"

namespace estimator {

// Enough for any search among 8 NUMA nodes, and a few milliseconds at most.
inline constexpr int64_t kEffortForOnePod = 100'000;

struct Verdict {
  std::vector<Obstacle> obstacles;     // None for a pod that names this node, since it bypasses the scheduler.
  std::optional<Rejection> rejection;  // Were it bound here all the same.
  Admission admission;
  FreeResources stock_after;  // Of use only if the kubelet admits it.
  bool preempts = false;

  bool fits() const { return obstacles.empty() && !rejection && !preempts; }
};

Verdict Judge(const NodeModel& model, const NodeState& state, const Demand& demand, Effort& effort);

// Places replicas of one pod, one after another, each started before the next comes.
class Placer {
 public:
  // All must outlive this, and only this may change `state` meanwhile.
  Placer(const NodeModel& model, NodeState& state, const Demand& demand)
      : model_(model), state_(state), demand_(demand) {}

  // What it took; nothing, with the state unchanged, if it does not fit.
  std::optional<Admission> Place(Effort& effort);

 private:
  const NodeModel& model_;
  NodeState& state_;
  const Demand& demand_;
  int placed_ = 0;
  FreeResources trial_;
};

}  // namespace estimator
