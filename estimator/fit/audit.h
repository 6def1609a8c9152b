#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "estimator/fit/fit.h"

namespace estimator {

// One of the kubelet's real decisions, beside the model's.
struct Finding {
  std::string pod;
  std::string kubelet_reason;  // Empty if it admitted the pod.
  bool agreed = false;
  bool conclusive = false;  // The answer has no caveat, so a disagreement is the model's fault.
  FitAnswer answer;         // From the node as it was before the pod.
};

// Checks the model against every admission and rejection on the node. It only reads the snapshots, and touches nothing
// else, so it may run on any one thread.
class Audit {
 public:
  // Takes each snapshot in turn, and returns what was decided since the last. There is no finding where the model has
  // no prediction: the node's state was unknown, the pod was not understood, or the search was cut short.
  std::vector<Finding> Observe(const std::shared_ptr<const snapshot::Snapshot>& snapshot);

 private:
  // A pod when it was first seen.
  struct Arrival {
    std::shared_ptr<const kube::Pod> pod;  // With its constraints.
    std::shared_ptr<const snapshot::Snapshot> snapshot;
  };

  static std::optional<Finding> Check(const Arrival& arrival, const std::string& kubelet_reason,
                                      const snapshot::Snapshot& now);

  std::map<std::string, Arrival> undecided_;  // By UID.
};

}  // namespace estimator
