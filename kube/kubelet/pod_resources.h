// The replies of the kubelet's PodResources API.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "kube/kubelet/state.h"

namespace kube {

// The kubelet's active pods, with their app containers and sidecars. It gives no UIDs and no init containers.
using PodList = std::map<PodName, HoldingByContainer>;

struct Allocatable {
  topology::CpuSet cpus;
  DeviceMap devices;  // The healthy ones.
};

}  // namespace kube
