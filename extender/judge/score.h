#pragma once

#include <cstddef>
#include <cstdint>

#include "estimator/judge/verdict.h"

namespace extender {

// Of a node whose managers give the pod nothing. One that cannot be judged has 0.
inline constexpr int8_t kScoreWithoutPinning = 1;

// Where an admitted pod would be. CPUs that only its init containers have had count for their NUMA nodes alone.
struct Footprint {
  int64_t cpus = 0;             // Exclusive ones.
  estimator::Mask of_cpus = 0;  // Their NUMA nodes.
  estimator::Mask of_all = 0;   // Those, and the ones of its memory and devices.
  int64_t cpus_left_there = 0;  // On `of_cpus`.
  int64_t cpus_installed_there = 0;
  int64_t cpus_of_largest = 0;  // Of all the machine's NUMA nodes.
};

// For a pod that the verdict admits on the model's own state.
Footprint FootprintOf(const estimator::Managers& managers, const estimator::PodRequest& pod,
                      const estimator::Verdict& verdict);

// From 1 to 10. Being on no more NUMA nodes than its CPUs need counts for more than all else. Then comes how little is
// left on those, so that whole ones stay free for large pods.
int8_t ScoreOf(const Footprint& footprint);

}  // namespace extender
