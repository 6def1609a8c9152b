#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "extender/state/cluster_state.h"
#include "extender/state/waiting_pods.h"

namespace extender {

// The pods that have passed without a verdict.
struct UnjudgedCounts {
  int64_t unreadable = 0;
  int64_t failed = 0;  // The model has failed on them.
};

// The scheduler's verbs that only give an opinion. Bind is the judge.
class Verbs {
 public:
  // `complain` hears why a pod could not be judged.
  Verbs(ClusterState& state, WaitingPods& waiting, ShapePool& shapes, std::function<void(const std::string&)> complain)
      : state_(state), waiting_(waiting), shapes_(shapes), complain_(std::move(complain)) {}

  // Whether the answers need the cluster's state.
  static bool NeedsJudging(const UnboundPod& pod) { return pod.pod && MayTouchManagers(*pod.pod); }

  Json Filter(const NodesRequest& request, Instant now);
  Json Prioritize(const NodesRequest& request, Instant now);
  Json Preempt(PreemptRequest request, bool watches_are_current, Instant now);
  // After the first list. What an earlier process knew of the waiting pods is lost, so each must be filtered again.
  void DeferTurnedAway();

  const UnjudgedCounts& unjudged() const { return unjudged_; }

 private:
  Json FilterByRulings(const NodesRequest& request, Instant now);
  void NoteFailure(const UnboundPod& pod, const std::exception& error);

  ClusterState& state_;
  WaitingPods& waiting_;
  ShapePool& shapes_;
  std::function<void(const std::string&)> complain_;
  UnjudgedCounts unjudged_;
};

}  // namespace extender
