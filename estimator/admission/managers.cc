#include "estimator/admission/managers.h"

#include <algorithm>

namespace estimator {

Rejection AllocationFailure(const std::string& cause) {
  return {"UnexpectedAdmissionError", "Allocate failed due to " + cause + ", which is unexpected"};
}

void Release(const Managers& managers, const PinnedMemory& block, FreeResources& stock) {
  int64_t left = block.bytes;
  for (Mask rest = block.nodes; rest != 0; rest &= rest - 1) {
    const size_t node = Lowest(rest);
    if (--stock.groups[node].assignments == 0) stock.groups[node].nodes = Bit(node);
    int64_t& free = stock.memory[(block.type * managers.nodes()) + node];
    const int64_t freed = std::min(left, managers.allocatable_memory[block.type][node] - free);
    free += freed;
    left -= freed;
  }
}

void Release(const Managers& managers, const PodAllocation& held, FreeResources& stock) {
  stock.cpus |= held.cpus;
  for (const PinnedMemory& block : held.memory) Release(managers, block, stock);
  for (size_t lot = 0; lot < held.devices.size(); ++lot) stock.devices[lot] += held.devices[lot];
}

}  // namespace estimator
