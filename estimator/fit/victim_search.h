// The search for the fewest pods whose removal lets another in.
#pragma once

#include <vector>

#include "estimator/judge/verdict.h"

namespace estimator {

struct VictimSet {
  std::vector<const Resident*> residents;  // Empty if no way was found.
  bool proven = false;  // That no fewer would do, or that none would. Never if the search was cut short.
};

// The pod has been simulated to fit without the set. Of sets of one size, that of the lowest priorities is preferred.
// Each candidate must be in `state`, and have a pod.
VictimSet FindVictims(const NodeModel& model, const NodeState& state, const Demand& demand,
                      std::vector<const Resident*> candidates);

}  // namespace estimator
