// From a board to the plan that tells of it. The plan has the ground's items and kinds.
#pragma once

#include "estimator/planning/plan.h"
#include "estimator/planning/spare.h"

namespace estimator {

// All about the pods. The board must have no spare nodes yet.
void NoteOutcome(const Board& board, Plan& plan);
void NoteSpare(int64_t at_once, const SpareSearch& search, const Board& board, Plan& plan);
// Each kind's nodes, and what is to be said of the kinds that are used.
void NoteNewNodes(const Board& board, Plan& plan);

}  // namespace estimator
