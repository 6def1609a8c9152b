// What NUMA nodes have and what pods need of one, as rows of numbers that can be compared column by column.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "estimator/admission/managers.h"
#include "estimator/admission/request.h"

namespace estimator {

// Exclusive CPUs, then each type of pinned memory, then each device resource.
using NumaAmounts = std::vector<int64_t>;

inline constexpr size_t kCpuColumn = 0;
inline size_t MemoryColumn(size_t type) { return 1 + type; }
inline size_t DeviceColumn(const Managers& managers, size_t resource) {
  return 1 + managers.memory_types.size() + resource;
}
inline size_t ColumnCount(const Managers& managers) { return DeviceColumn(managers, managers.device_resources.size()); }

// A device on several NUMA nodes counts on each.
std::vector<NumaAmounts> FreeByNuma(const Managers& managers, const FreeResources& free);

// The parts of the pod that are each certain to be given on a single NUMA node, and that it holds for life.
std::vector<NumaAmounts> AlignedParts(const Managers& managers, const PodRequest& pod);

}  // namespace estimator
