// The replies of the kubelet's PodResources API: List and GetAllocatableResources in
// pkg/kubelet/apis/podresources/server_v1.go.
#pragma once

#include <map>
#include <string>

#include "kube/kubelet/state.h"

namespace kube {

// A pod's pool stands among its containers under this name, which no container can have. List gives it from 1.37.
inline constexpr const char* kPoolEntry = "(pool)";

// The kubelet's active pods, with their app containers and sidecars. It gives no UIDs and no init containers.
using PodList = std::map<PodName, HoldingByContainer>;

// What the managers have to give, whether or not a pod holds it.
struct Allocatable {
  topology::CpuSet cpus;
  DeviceMap devices;  // The healthy ones.
};

}  // namespace kube
