#pragma once

#include <functional>
#include <list>
#include <set>
#include <string>

#include "extender/state/waiting_pods.h"
#include "kube/client/client.h"

namespace extender {

// Has the scheduler try a waiting pod again as soon as a node that refused it would admit it. The scheduler heeds a
// change of the pod, so it gets a new annotation. That goes through pods/status, which the scheduler may write anyway.
class Waker {
 public:
  Waker(io::Loop& loop, kube::ApiClient& client, ClusterState& state, WaitingPods& waiting,
        std::function<void(const Problem&)> on_problem)
      : loop_(loop), client_(client), state_(state), waiting_(waiting), on_problem_(std::move(on_problem)) {}

  void OnChange(const std::string& node);
  // Call it often, while the watches are current.
  void WakeDeferred();

  int64_t woken() const { return woken_; }

 private:
  void LookAtChangedNodes();
  void LookAgainLater(const std::string& node);
  // `where` goes into the annotation.
  void Wake(const UnboundPod& pod, const std::string& where, std::function<void()> on_failure);

  io::Loop& loop_;
  kube::ApiClient& client_;
  ClusterState& state_;
  WaitingPods& waiting_;
  std::function<void(const Problem&)> on_problem_;
  std::set<std::string> changed_;
  std::set<std::string> later_;
  io::Pending soon_timer_;
  io::Pending later_timer_;
  std::list<io::Pending> requests_;
  int64_t woken_ = 0;
};

}  // namespace extender
