#pragma once

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <string>

#include "extender/binding.h"
#include "extender/state/cluster_state.h"

namespace extender {

struct BindCounts {
  int64_t bound = 0;
  int64_t refused = 0;  // By our own verdict, or for want of a sure one.
  int64_t failed = 0;   // By the API server.
  int64_t unknown = 0;
  int64_t unjudged = 0;  // Of those that were sent: without a verdict, though they may hold something.
  int64_t waited = 0;    // For the node's own word.
};

// The judge. The scheduler filters the next pod before it binds the last, so only here are all earlier pods known.
//
// A kubelet admits pods in the order in which it sees them bound. So each node has a queue, whose first pod is judged
// with those in flight replayed, and is bound before the next is judged. No node waits for another.
class Binder {
 public:
  // The scheduler must wait longer than these two together.
  static constexpr Duration kLongestWait = std::chrono::seconds(5);
  static constexpr Duration kLongestBinding = std::chrono::seconds(10);

  // Gets the error for the scheduler, which is empty if the pod is bound.
  using Reply = std::function<void(const std::string& error)>;

  // `is_current` says whether the watches are.
  Binder(io::Loop& loop, kube::ApiClient& client, ClusterState& state, ShapePool& shapes,
         std::function<bool()> is_current)
      : loop_(loop), client_(client), state_(state), shapes_(shapes), is_current_(std::move(is_current)) {}

  void Bind(BindRequest request, Reply reply);
  // Something has changed there, for which a pod may be waiting.
  void OnChange(const std::string& node);

  const BindCounts& counts() const { return counts_; }

 private:
  struct Waiting {
    BindRequest request;
    Reply reply;
    Instant deadline;
    bool has_waited = false;
  };
  struct Queue {
    std::deque<Waiting> waiting;
    io::Pending binding;  // Of a pod that has left the queue. While it is set, the next must wait.
    io::Pending timer;
  };
  struct Decision {
    enum class Kind : uint8_t { kBind, kBindAndAssume, kAlreadyBound, kRefuse, kWait };

    Kind kind = Kind::kBind;
    std::string why;  // It is refused, now or if the wait is in vain.
  };

  Decision Decide(Waiting& next);
  Decision Judge(const UnboundPod& pod, Waiting& next);
  void Advance(const std::string& node);
  void Send(Waiting next, bool assume, io::Pending& slot, std::function<void()> then);

  io::Loop& loop_;
  kube::ApiClient& client_;
  ClusterState& state_;
  ShapePool& shapes_;
  std::function<bool()> is_current_;
  std::map<std::string, Queue> queues_;  // By node.
  std::list<io::Pending> unordered_;     // The bindings of pods that no manager touches.
  BindCounts counts_;
};

}  // namespace extender
