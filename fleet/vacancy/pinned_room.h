// What pinned pods could still have of a node, found by putting such pods to its model.
#pragma once

#include <optional>

#include "estimator/judge/verdict.h"
#include "fleet/vacancy/vacancy.h"

namespace fleet {

inline constexpr int64_t kMillicores = 1000;
inline constexpr int64_t kEffortForPinnedRoom = 20 * estimator::kEffortForOnePod;

// For both, the node must pin CPUs, and `vacancy` must have its stocks. If `effort` is exhausted afterwards, a larger
// pod may fit, and nothing is said to be stranded.
std::optional<PinnedPodSize> LargestPinnedPod(const estimator::NodeModel& model, const Vacancy& vacancy,
                                              estimator::Effort& effort);

// A NUMA node strands what it has if not even a pod of one core and 100 MiB can run on its CPUs. Its memory and devices
// are stranded with them only under a policy that keeps a pod from reaching across.
Amounts StrandedOn(const estimator::NodeModel& model, const Vacancy& vacancy, estimator::Effort& effort);

}  // namespace fleet
