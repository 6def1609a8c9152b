// Trying another topology policy with the same pods in place.
#pragma once

#include <string>
#include <vector>

#include "estimator/judge/model.h"

namespace estimator {

// One that is empty stays as the node has it.
struct TopologyChoice {
  std::string policy;
  std::string scope;

  bool empty() const { return policy.empty() && scope.empty(); }
};

void Apply(const TopologyChoice& choice, snapshot::Snapshot& snapshot);

// The running pods that the kubelet would reject if it restarted with the model's policy, in order of name.
std::vector<std::string> NotAdmittedAgain(const NodeModel& model);

}  // namespace estimator
