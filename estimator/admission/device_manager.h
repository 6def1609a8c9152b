#pragma once

#include <optional>
#include <vector>

#include "estimator/admission/managers.h"
#include "estimator/admission/rejection.h"
#include "estimator/admission/request.h"

namespace estimator {

// The device manager (pkg/kubelet/cm/devicemanager), during the admission of one pod. It counts devices and does not
// name them, since the kubelet picks among equals at random.
class DeviceManager {
 public:
  // It moves devices from `free` to `held`. All three must outlive it.
  DeviceManager(const Managers& managers, FreeResources& free, PodAllocation& held)
      : managers_(managers), free_(free), held_(held) {}

  // Appends an entry for each requested resource whose devices name NUMA nodes. Mirrors GetTopologyHints in
  // topology_hints.go.
  void AddHints(const ContainerRequest& request, Effort& effort, std::vector<Hints>& hints);
  // Mirrors Allocate and allocateContainerResources in manager.go. No plugin is asked which devices it prefers.
  std::optional<Rejection> Allocate(const ContainerRequest& container, Mask mask, ContainerAllocation& given);

  // What the next container could have on that NUMA node.
  int64_t Available(size_t resource, size_t node) const;
  // Whether any hint rested on a guess at the kubelet's earlier choice.
  bool relied_on_guess() const { return relied_on_guess_; }

 private:
  using CountByGroup = std::vector<int64_t>;
  // What one container is given.
  struct Taken {
    CountByGroup reused;
    CountByGroup fresh;
    Mask choice = 0;  // The NUMA nodes among which the kubelet was free to pick.
  };

  int64_t Reusable(size_t group) const { return reusable_.empty() ? 0 : reusable_[group]; }
  bool IsGuessed(size_t resource) const;
  Hints HintsFor(const ResourceAmount& wanted, Effort& effort) const;
  std::optional<Rejection> Take(const ResourceAmount& wanted, Mask mask, Taken& taken);
  template <typename Filter>
  int64_t Move(const ResourceAmount& wanted, const Filter& eligible, CountByGroup& from, CountByGroup& to,
               Mask& choice);

  const Managers& managers_;
  FreeResources& free_;
  PodAllocation& held_;
  CountByGroup reusable_;  // Those of init containers that no lasting container has taken over. May be empty.
  bool relied_on_guess_ = false;
};

}  // namespace estimator
