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

// One of the kubelet's real decisions, with the node at the two times between which it was made.
struct Decision {
  std::shared_ptr<const kube::Pod> pod;  // As first seen, with its constraints.
  std::string kubelet_reason;            // Empty if it admitted the pod.
  std::shared_ptr<const snapshot::Snapshot> at_binding;
  std::shared_ptr<const snapshot::Snapshot> at_decision;
};

// Notices the kubelet's admissions and rejections in a series of snapshots. It is cheap: it runs no model.
class DecisionTracker {
 public:
  // Takes each snapshot in turn, and returns what was decided since the last. It leaves out the pods that were first
  // seen when already acknowledged or while the kubelet's state was unknown, and those that were not understood.
  std::vector<Decision> Observe(const std::shared_ptr<const snapshot::Snapshot>& snapshot);

 private:
  std::map<std::string, Decision> undecided_;  // By UID. They have only `pod` and `at_binding` so far.
};

// What the model would have decided. Nothing where it has no prediction: the node's state was unknown, or the search
// was cut short. Pure, and as costly as a `fit`.
std::optional<Finding> Check(const Decision& decision);

}  // namespace estimator
