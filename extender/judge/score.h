#pragma once

#include <cstdint>

#include "estimator/judge/verdict.h"

namespace extender {

// Of a node whose managers give the pod nothing. One that cannot be judged has 0.
inline constexpr int8_t kScoreWithoutPinning = 1;

// From 1 to 10, for a pod that the verdict admits on the model's own state. Being aligned counts for more than all
// else. Then comes how little is left on its NUMA nodes, so that whole ones stay free for large pods.
int8_t ScoreOf(const estimator::NodeModel& model, const estimator::Verdict& verdict);

}  // namespace extender
