// All that counting needs to know of a node's managers, in one small piece. A filter visits thousands of nodes, and
// would otherwise spend most of its time on fetching each one's scattered model from memory.
#pragma once

#include <algorithm>
#include <array>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <functional>
#include <optional>

#include "estimator/admission/managers.h"

namespace extender {

inline constexpr size_t kMostCountedNumaNodes = 16;
inline constexpr size_t kMostCountedMemoryTypes = 6;

struct Amounts {
  int64_t cpus = 0;
  std::array<int64_t, kMostCountedMemoryTypes> memory{};

  bool Covers(const Amounts& wanted) const {
    return cpus >= wanted.cpus && std::ranges::equal(memory, wanted.memory, std::greater_equal());
  }
  void RaiseTo(const Amounts& other) {
    cpus = std::max(cpus, other.cpus);
    std::ranges::transform(memory, other.memory, memory.begin(), std::ranges::max);
  }
  void Take(const Amounts& wanted) {
    cpus -= wanted.cpus;
    std::ranges::transform(memory, wanted.memory, memory.begin(), std::minus());
  }
};

struct Tally {
  struct NumaNode {
    Amounts free;
    int64_t installed_cpus = 0;
  };
  // Under the option full-pcpus-only.
  struct FullCores {
    size_t threads = 1;
    size_t free_cpus = 0;  // Outside the cores that have a reserved one.
  };

  estimator::Policy policy = estimator::Policy::kNone;
  bool pod_scope = false;
  std::optional<FullCores> full_cores;
  boost::container::small_vector<NumaNode, 4> numa_nodes;
};

// Nothing if counting cannot tell what these managers would do with any pod.
std::optional<Tally> TallyOf(const estimator::Managers& managers, const estimator::FreeResources& free);

}  // namespace extender
