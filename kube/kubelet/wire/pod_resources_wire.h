// The PodResources API as gRPC carries it.
#pragma once

#include <string_view>

#include "kube/kubelet/pod_resources.h"

namespace kube {

inline constexpr std::string_view kListMethod = "/v1.PodResourcesLister/List";
inline constexpr std::string_view kAllocatableMethod = "/v1.PodResourcesLister/GetAllocatableResources";

PodList ParsePodList(std::string_view message);
Allocatable ParseAllocatable(std::string_view message);

}  // namespace kube
