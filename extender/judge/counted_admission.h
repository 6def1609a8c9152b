// The commonest admissions, decided by counting and with no allocation. It is a short cut, and must agree with Admit.
#pragma once

#include <cstdint>
#include <optional>

#include "extender/judge/score.h"
#include "extender/judge/tally.h"

namespace extender {

struct CountedAdmission {
  Footprint footprint;       // If the managers admit the pod.
  int64_t cpus_lacking = 0;  // If they do not: what it wants on one NUMA node, and none has.
};

// Where each container finds its CPUs and memory on a single NUMA node, every policy but `none` takes the lowest such
// node, and which CPUs it picks there makes no difference. Nothing for any other case: devices, a pool,
// memory that spans NUMA nodes, a container that must, or one whose place depends on which CPUs it can reuse.
std::optional<CountedAdmission> AdmitByCounting(const Tally& tally, const estimator::PodRequest& pod);

}  // namespace extender
