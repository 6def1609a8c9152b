#include "kube/objects/pod.h"

#include <utility>

namespace kube {

// Mirrors AggregateContainerRequests in staging/src/k8s.io/component-helpers/resource/helpers.go.
ResourceList ContainerPeak(const Pod& pod, const std::function<ResourceList(const Container&)>& amounts_of) {
  ResourceList running;
  ResourceList during_init;
  for (const Container& container : pod.containers) {
    ResourceList amounts = amounts_of(container);
    if (container.role == Container::Role::kInit) {
      AddTo(amounts, running);
      RaiseTo(during_init, amounts);
    } else if (running.empty()) {
      running = std::move(amounts);
    } else {
      AddTo(running, amounts);
    }
  }
  RaiseTo(running, during_init);
  return running;
}

bool SharedConstraints::operator==(const SharedConstraints& other) const {
  if (constraints_ == other.constraints_) return true;
  return constraints_ && other.constraints_ && *constraints_ == *other.constraints_;
}

// Mirrors PodRequests in staging/src/k8s.io/component-helpers/resource/helpers.go.
ResourceList EffectiveRequests(const Pod& pod) {
  ResourceList requests = ContainerPeak(pod, &RequestsAndLimits::requests);
  if (pod.pod_resources) {
    for (const auto& [resource, amount] : pod.pod_resources->requests) requests[resource] = amount;
  }
  AddTo(requests, pod.overhead);
  return requests;
}

ResourceList ContainerPeak(const Pod& pod, ResourceList RequestsAndLimits::* which) {
  return ContainerPeak(pod, [which](const Container& container) { return container.resources.*which; });
}

// Mirrors PodLimits in the same file, which however sums the limits that there are even if a container has none.
ResourceList EffectiveLimits(const Pod& pod) {
  ResourceList limits = ContainerPeak(pod, &RequestsAndLimits::limits);
  for (const Container& container : pod.containers) {
    for (const char* resource : {kCpu, kMemory}) {
      if (!container.resources.limits.contains(resource)) limits.erase(resource);
    }
  }
  if (pod.pod_resources) {
    for (const auto& [resource, amount] : pod.pod_resources->limits) limits[resource] = amount;
  }
  for (auto& [resource, amount] : limits) {
    if (!amount.IsZero()) amount += AmountOf(pod.overhead, resource);
  }
  return limits;
}

// Mirrors GetPodQOS and ComputePodQOS in pkg/apis/core/v1/helper/qos/qos.go.
QosClass QosOf(const Pod& pod) {
  if (pod.reported_qos) return *pod.reported_qos;
  bool any = false;
  bool guaranteed = true;
  const auto examine = [&](const RequestsAndLimits& resources) {
    for (const char* resource : {kCpu, kMemory}) {
      const Quantity request = AmountOf(resources.requests, resource);
      const Quantity limit = AmountOf(resources.limits, resource);
      any = any || !request.IsZero() || !limit.IsZero();
      guaranteed = guaranteed && !limit.IsZero() && request == limit;
    }
  };
  if (pod.pod_resources) {
    examine(*pod.pod_resources);
  } else {
    for (const Container& container : pod.containers) examine(container.resources);
  }
  if (!any) return QosClass::kBestEffort;
  return guaranteed ? QosClass::kGuaranteed : QosClass::kBurstable;
}

std::string_view ToString(Container::Role role) {
  if (role == Container::Role::kApp) return "app";
  return role == Container::Role::kSidecar ? "sidecar" : "init";
}

std::string_view ToString(QosClass qos) {
  if (qos == QosClass::kGuaranteed) return "Guaranteed";
  return qos == QosClass::kBurstable ? "Burstable" : "BestEffort";
}

}  // namespace kube
