#pragma once

#include <prometheus/histogram.h>

#include <functional>
#include <string>
#include <vector>

#include "extender/binder.h"
#include "extender/cluster_watches.h"
#include "extender/state/verbs.h"
#include "extender/waker.h"
#include "io/http/server_messages.h"

namespace extender {

// An extender for the stock kube-scheduler, which lets no pod be bound that its kubelet would reject. All of it runs on
// the event loop.
class Extender {
 public:
  struct Handlers {
    std::function<void(const std::vector<Problem>&)>
        on_problems;                               // All that are current, whenever they may have changed.
    std::function<void(const std::string&)> warn;  // Of one pod. Past the first ten, once a second at most.
  };
  using Respond = std::function<void(io::Response)>;

  Extender(io::Loop& loop, kube::ApiClient& client, Leniency leniency, Handlers handlers);

  // `respond` is called once, now or later.
  void Answer(const io::Request& request, const Respond& respond);
  // The same for a port that others can reach, which has only health and metrics.
  io::Response AnswerAboutItself(const io::Request& request);

 private:
  void AnswerVerb(std::string_view verb, JsonView body, const Respond& respond);
  Problem WhyNotReady() const;
  std::string MetricsText();
  void OnChange(const TrackedNode& node);
  void Tick();
  void ReportProblems();
  void Warn(const std::string& message);

  io::Loop& loop_;
  kube::ApiClient& client_;
  Handlers handlers_;
  ClusterState state_;
  ShapePool shapes_;
  WaitingPods waiting_;
  Verbs verbs_;
  Binder binder_;
  Waker waker_;
  Problem waker_problem_;
  bool has_been_current_ = false;
  io::RateLimit warnings_{10, std::chrono::seconds(1)};
  prometheus::Histogram filter_seconds_{{0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 1}};
  prometheus::Histogram bind_seconds_{{0.005, 0.01, 0.025, 0.1, 0.25, 1, 5, 15}};
  io::Pending tick_;
  ClusterWatches watches_;
};

}  // namespace extender
