// The PodResources API as gRPC carries it. pod_resources.proto mirrors
// staging/src/k8s.io/kubelet/pkg/apis/podresources/v1/api.proto.
#pragma once

#include <string_view>

#include "kube/kubelet/katalyst_allocations.h"
#include "kube/kubelet/pod_resources.h"

namespace kube {

inline constexpr std::string_view kListMethod = "/v1.PodResourcesLister/List";
inline constexpr std::string_view kAllocatableMethod = "/v1.PodResourcesLister/GetAllocatableResources";

// These fail on bytes that are no such message.
PodList ParsePodList(std::string_view message);
Allocatable ParseAllocatable(std::string_view message);
// Of CPU, memory and hugepages.
KatalystList ParseKatalystList(std::string_view message);

}  // namespace kube
