#pragma once

#include <optional>
#include <vector>

#include "estimator/admission/managers.h"

namespace estimator {

// The static memory manager, during the admission of one pod.
class MemoryManager {
 public:
  MemoryManager(const Managers& managers, FreeResources& stock, PodAllocation& held)
      : managers_(managers), stock_(stock), held_(held) {}

  void AddHints(const ContainerRequest& ask, Effort& effort, std::vector<Hints>& hints) const;
  std::optional<Rejection> Allocate(const ContainerRequest& ask, const Alignment& alignment, Effort& effort,
                                    Mask& granted);
  // Gives back what the init containers have left, as the kubelet does when a later container starts.
  void Start();

  // What the next container could have on that NUMA node alone.
  int64_t Available(size_t type, size_t node) const { return Free(type, Bit(node)) + Reusable(type, Bit(node)); }

 private:
  Hints HintsFor(const ContainerRequest& ask, Effort& effort) const;
  int64_t Free(size_t type, Mask mask) const;
  int64_t Reusable(size_t type, Mask mask) const;
  bool BreaksGroups(Mask mask) const;
  void Charge(const PinnedMemory& block, bool ends);

  const Managers& managers_;
  FreeResources& stock_;
  PodAllocation& held_;
  std::vector<PinnedMemory> reusable_;
  std::vector<PinnedMemory> init_blocks_;
};

}  // namespace estimator
