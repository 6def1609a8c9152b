#pragma once

#include <string>

#include "estimator/fit/explanation.h"

namespace estimator {

// Why the pod does not fit, in a few words that name only what it wants, so that nodes which refuse it for one cause
// give one text. It reads like the scheduler's reasons: "node(s) have no NUMA node with 6 free CPUs". Empty if it fits.
// `table` must be the NumaTable of this verdict.
std::string ShortReason(const NodeModel& model, const Verdict& verdict, const std::vector<NumaRow>& table);

// The commonest of those reasons.
std::string NoNumaNodeWithCpus(int64_t cpus);

}  // namespace estimator
