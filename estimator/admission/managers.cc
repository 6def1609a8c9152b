#include "estimator/admission/managers.h"

#include <algorithm>

namespace estimator {

// Mirrors RemoveContainer in pkg/kubelet/cm/memorymanager/policy_static.go.
void Release(const Managers& managers, const PinnedMemory& block, FreeResources& free) {
  int64_t left = block.bytes;
  for (const size_t node : NodesIn(block.nodes)) {
    FreeResources::MemoryGroup& group = free.groups[node];
    --group.assignments;
    if (group.assignments == 0) group.nodes = Bit(node);

    int64_t& free_here = free.memory[managers.MemoryIndex(block.type, node)];
    const int64_t freed = std::min(left, managers.allocatable_memory[block.type][node] - free_here);
    free_here += freed;
    left -= freed;
  }
}

void Release(const Managers& managers, const PodAllocation& allocation, FreeResources& free) {
  free.cpus |= allocation.cpus;
  for (const PinnedMemory& block : allocation.memory) Release(managers, block, free);
  for (size_t group = 0; group < allocation.devices.size(); ++group) free.devices[group] += allocation.devices[group];
}

}  // namespace estimator
