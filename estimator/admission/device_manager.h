#pragma once

#include <optional>
#include <vector>

#include "estimator/admission/managers.h"

namespace estimator {

// The device manager, during the admission of one pod. It counts devices and does not name them, since the kubelet
// picks among equals at random.
class DeviceManager {
 public:
  DeviceManager(const Managers& managers, FreeResources& stock, PodAllocation& held)
      : managers_(managers), stock_(stock), held_(held) {}

  void AddHints(const ContainerRequest& ask, Effort& effort, std::vector<Hints>& hints);
  std::optional<Rejection> Allocate(const ContainerRequest& ask, Mask mask);

  // What the next container could have on that NUMA node.
  int64_t Available(size_t resource, size_t node) const;
  // Whether any hint rested on a guess at the kubelet's earlier choice.
  bool relied_on_guess() const { return relied_on_guess_; }

 private:
  int64_t Reusable(size_t lot) const { return reusable_.empty() ? 0 : reusable_[lot]; }
  template <typename Filter>
  void Take(size_t resource, std::vector<int64_t>& from, const Filter& eligible, int64_t& need,
            std::vector<int64_t>& taken);

  const Managers& managers_;
  FreeResources& stock_;
  PodAllocation& held_;
  std::vector<int64_t> reusable_;  // By lot.
  bool relied_on_guess_ = false;
};

}  // namespace estimator
