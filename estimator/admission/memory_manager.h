#pragma once

#include <optional>
#include <vector>

#include "estimator/admission/managers.h"
#include "estimator/admission/rejection.h"
#include "estimator/admission/request.h"

namespace estimator {

// The static memory manager, during the admission of one pod. Mirrors pkg/kubelet/cm/memorymanager/policy_static.go.
class MemoryManager {
 public:
  // It moves memory from `free` to `held`. All three must outlive it.
  MemoryManager(const Managers& managers, FreeResources& free, PodAllocation& held)
      : managers_(managers), free_(free), held_(held) {}

  // Appends an entry for each type of memory, or none if it has no mask to offer. Mirrors GetTopologyHints.
  void AddHints(const ContainerRequest& request, Effort& effort, std::vector<Hints>& hints) const;
  // Sets `given` to the nodes of the container's memory, which may be more than it was aligned to. Mirrors Allocate.
  std::optional<Rejection> Allocate(const ContainerRequest& container, Alignment alignment, Effort& effort,
                                    Mask& given);
  // Gives back what init containers have left, as AddContainer in memory_manager.go does when a later one starts.
  void ReleaseInitContainers();

  // What the next container could have on that NUMA node alone.
  int64_t Available(size_t type, size_t node) const { return Free(type, Bit(node)) + Reusable(type, Bit(node)); }

 private:
  int64_t Free(size_t type, Mask mask) const;
  int64_t Reusable(size_t type, Mask mask) const;
  bool HasFree(const ContainerRequest& request, Mask mask) const;
  bool HasFreeOrReusable(const ContainerRequest& request, Mask mask) const;
  bool BreaksGroups(Mask mask) const;

  Hints HintsFor(const ContainerRequest& request, Effort& effort) const;
  Alignment BestHintIncluding(Mask required, const ContainerRequest& container, Effort& effort) const;
  std::optional<Rejection> UseDefaultHint(const ContainerRequest& container, Effort& effort, Alignment& hint) const;
  std::optional<Rejection> ExtendHint(const ContainerRequest& container, Effort& effort, Alignment& hint) const;

  void Pin(const PinnedMemory& block, bool is_init);
  void TakeFromNodes(const PinnedMemory& block, int64_t bytes);
  void SetReusable(const PinnedMemory& block, int64_t bytes);
  void TakeFromInitBlocks(const PinnedMemory& block);

  const Managers& managers_;
  FreeResources& free_;
  PodAllocation& held_;
  std::vector<PinnedMemory> reusable_;     // At most one for each type and mask.
  std::vector<PinnedMemory> init_blocks_;  // Less what later containers have taken over.
};

}  // namespace estimator
