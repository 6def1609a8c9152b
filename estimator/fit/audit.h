#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "estimator/fit/fit.h"

namespace estimator {

// One of the kubelet's real decisions, beside the model's.
struct Finding {
  std::string pod;
  std::string kubelet_reason;  // Empty if it admitted the pod.
  bool agreed = false;
  bool conclusive = false;  // The model was sure of its answer, so a disagreement is its fault.
  FitAnswer answer;         // From the node as it was before the pod.
};

// Checks the model against every admission and rejection on the node.
class Audit {
 public:
  // Takes each snapshot in turn, and returns what was decided since the last.
  std::vector<Finding> Observe(const std::shared_ptr<const snapshot::Snapshot>& snapshot);

 private:
  struct Arrival {
    std::shared_ptr<const kube::Pod> pod;  // With its constraints.
    std::shared_ptr<const snapshot::Snapshot> snapshot;
  };

  std::map<std::string, Arrival> undecided_;  // By UID.
};

}  // namespace estimator
