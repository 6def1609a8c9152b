#pragma once

#include <memory>

#include "kube/kubelet/state.h"
#include "kube/objects/resources.h"

namespace sources {

// The PodResources API lists healthy devices only, while the Node's capacity also counts the unhealthy: see GetCapacity
// in pkg/kubelet/cm/devicemanager/manager.go. So a device that has dropped out of the list is unhealthy, and not
// removed, for as long as the capacity is more than the healthy ones.
class UnhealthyDevices {
 public:
  // `state` with those of them that earlier calls have seen. It is the same object if there are none.
  std::shared_ptr<const kube::KubeletState> AddTo(std::shared_ptr<const kube::KubeletState> state,
                                                  const kube::ResourceList& node_capacity);

 private:
  kube::DeviceMap known_;  // The healthy and the unhealthy of the last call.
};

}  // namespace sources
