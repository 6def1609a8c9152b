// The upstream functions named here are in staging/src/k8s.io/component-helpers/resource/helpers.go, unless another
// file is given.
#include "kube/kubelet/placed_requests.h"

namespace kube {
namespace {

ResourceList UnlessInfeasible(const Pod& pod, const ResourceList& of_spec) {
  return pod.pending_resize == PendingResize::kInfeasible ? ResourceList() : of_spec;
}

// Mirrors determineEffectiveRequests, with its callers' test for a status.
ResourceList MostOf(const Pod& pod, const ResourceList& of_spec, const GrantedRequests& granted) {
  if (!granted.actuated) return of_spec;
  ResourceList most = UnlessInfeasible(pod, of_spec);
  RaiseTo(most, *granted.actuated);
  if (granted.allocated) RaiseTo(most, *granted.allocated);
  return most;
}

bool HasAny(const std::optional<ResourceList>& list) { return list && !list->empty(); }

// Mirrors AggregateContainerRequests up to 1.36.
ResourceList TotalOfLargest(const Pod& pod) {
  return ContainerPeak(pod, [&](const Container& container) {
    if (container.role == Container::Role::kInit) return container.resources.requests;
    return MostOf(pod, container.resources.requests, container.granted);
  });
}

// Mirrors AggregateContainerRequests from 1.37, with containerAllocatedRequests and containerActuatedRequests.
ResourceList LargestOfTotals(const Pod& pod, const KubeletFeatures& features) {
  ResourceList most = UnlessInfeasible(pod, ContainerPeak(pod, &RequestsAndLimits::requests));
  if (features.pod_level_resize && HasAny(pod.granted.allocated) && HasAny(pod.granted.actuated)) {
    RaiseTo(most, *pod.granted.allocated);
    RaiseTo(most, *pod.granted.actuated);
    return most;
  }
  const auto allocated = [&](const Container& one) {
    return HasAny(one.granted.allocated) ? *one.granted.allocated : UnlessInfeasible(pod, one.resources.requests);
  };
  const auto actuated = [&](const Container& one) {
    return HasAny(one.granted.actuated) ? *one.granted.actuated : allocated(one);
  };
  RaiseTo(most, ContainerPeak(pod, allocated));
  RaiseTo(most, ContainerPeak(pod, actuated));
  return most;
}

void ApplyPodLevel(const Pod& pod, const KubeletFeatures& features, ResourceList& requests) {
  if (!pod.pod_resources || pod.pod_resources->requests.empty()) return;
  const ResourceList& of_spec = pod.pod_resources->requests;
  const ResourceList most = features.pod_level_resize ? MostOf(pod, of_spec, pod.granted) : of_spec;
  // Up to 1.36 only what the spec names is replaced. Later, all that a pod may have at its level.
  for (const auto& [resource, amount] : features.resize_counts_by_pod ? most : of_spec) {
    if (resource == kCpu || resource == kMemory || IsHugepages(resource)) requests[resource] = AmountOf(most, resource);
  }
}

}  // namespace

// Mirrors PodRequests, with the options of CalculateResource in pkg/scheduler/framework/types.go.
ResourceList RequestsForScheduler(const Pod& pod, const KubeletFeatures& features) {
  ResourceList requests = features.resize_counts_by_pod ? LargestOfTotals(pod, features) : TotalOfLargest(pod);
  ApplyPodLevel(pod, features, requests);
  AddTo(requests, pod.overhead);
  return requests;
}

// Mirrors getAllocatedPods in pkg/kubelet/allocation/allocation_manager.go, which puts what is allocated in place of
// each spec, and then counts as the scheduler does.
ResourceList RequestsForKubelet(const Pod& pod, const KubeletFeatures& features) {
  if (pod.pending_resize == PendingResize::kNone) return RequestsForScheduler(pod, features);
  Pod as_allocated = pod;
  for (Container& container : as_allocated.containers) {
    const auto& granted = container.granted.allocated ? container.granted.allocated : container.granted.actuated;
    if (granted) container.resources.requests = *granted;
  }
  if (as_allocated.pod_resources && pod.granted.allocated) {
    for (auto& [resource, amount] : as_allocated.pod_resources->requests)
      amount = AmountOf(*pod.granted.allocated, resource);
  }
  return RequestsForScheduler(as_allocated, features);
}

}  // namespace kube
