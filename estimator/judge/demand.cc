#include "estimator/judge/demand.h"

#include <algorithm>

#include "kube/kubelet/pinning.h"

namespace estimator {
namespace {

// Mirrors the test on the container in guaranteedCPUs in pkg/kubelet/cm/cpumanager/policy_static.go.
size_t ExclusiveCpus(const kube::ResourceList& requests) {
  const kube::Quantity cpu = kube::AmountOf(requests, kube::kCpu);
  return cpu.IsWhole() ? static_cast<size_t>(std::clamp<int64_t>(cpu.Value(), 0, kLargestAmount)) : 0;
}

void AddPinnedMemory(const Managers& managers, const kube::ResourceList& requests, ContainerRequest& request) {
  for (const auto& [resource, amount] : requests) {
    if (resource != kube::kMemory && !kube::IsHugepages(resource)) continue;
    const auto type = std::ranges::find(managers.memory_types, resource);
    if (!amount.IsWhole()) {
      request.unpinnable = "failed to represent quantity as int64";
    } else if (type == managers.memory_types.end()) {
      request.unpinnable = "no NUMA node has " + resource;
    } else {
      request.memory.push_back({static_cast<size_t>(type - managers.memory_types.begin()), ToAmount(resource, amount)});
    }
  }
}

// The device manager reads limits, of a pod of any QoS class.
void AddDeviceLimits(const Managers& managers, const kube::ResourceList& limits, ContainerRequest& request) {
  for (size_t i = 0; i < managers.device_resources.size(); ++i) {
    const auto limit = limits.find(managers.device_resources[i].name);
    if (limit != limits.end()) request.devices.push_back({i, ToAmount(limit->first, limit->second)});
  }
}

ContainerRequest RequestOf(const Managers& managers, const kube::Container& container, bool may_be_pinned) {
  ContainerRequest request;
  request.is_init = container.role == kube::Container::Role::kInit;
  request.is_app = container.role == kube::Container::Role::kApp;
  if (may_be_pinned && managers.static_cpus) request.cpus = ExclusiveCpus(container.resources.requests);
  if (may_be_pinned && managers.static_memory) AddPinnedMemory(managers, container.resources.requests, request);
  AddDeviceLimits(managers, container.resources.limits, request);
  return request;
}

}  // namespace

std::vector<int64_t> RequestAmounts(const NodeModel& model, const kube::ResourceList& requests) {
  std::vector<int64_t> amounts;
  amounts.reserve(model.resources.size());
  for (const NodeResource& resource : model.resources)
    amounts.push_back(ToAmount(resource.name, kube::AmountOf(requests, resource.name)));
  amounts[kPodCountResource] = 1;
  return amounts;
}

Demand DemandOf(const NodeModel& model, const kube::Pod& pod) {
  static const kube::Constraints unconstrained;
  Demand demand;
  demand.pod = &pod;
  demand.constraints = pod.constraints ? pod.constraints.get() : &unconstrained;
  demand.qos = kube::QosOf(pod);

  kube::ResourceList requests = kube::EffectiveRequests(pod);
  demand.requests = RequestAmounts(model, requests);
  std::erase_if(requests, [&](const auto& request) {
    return request.second.IsZero() || std::ranges::count(model.resources, request.first, &NodeResource::name) > 0;
  });
  demand.lacking = std::move(requests);

  const bool may_be_pinned = kube::MayBePinned(pod);
  demand.of_managers.containers.reserve(pod.containers.size());
  for (const kube::Container& container : pod.containers)
    demand.of_managers.containers.push_back(RequestOf(model.managers, container, may_be_pinned));
  return demand;
}

}  // namespace estimator
