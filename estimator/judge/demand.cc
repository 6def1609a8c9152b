#include "estimator/judge/demand.h"

#include <algorithm>

namespace estimator {
namespace {

void AskForMemory(const Managers& managers, const kube::ResourceList& requests, ContainerRequest& ask) {
  for (const auto& [resource, amount] : requests) {
    if (resource != kube::kMemory && !kube::IsHugepages(resource)) continue;
    const auto type = std::ranges::find(managers.memory_types, resource);
    if (!amount.IsWhole()) {
      ask.unpinnable = "failed to represent quantity as int64";
    } else if (type != managers.memory_types.end()) {
      ask.memory.push_back({static_cast<size_t>(type - managers.memory_types.begin()), ToAmount(resource, amount)});
    } else {
      ask.unpinnable = "no NUMA node has " + resource;
    }
  }
}

ContainerRequest AskOf(const Managers& managers, const kube::Container& container, bool pinned) {
  ContainerRequest ask{.is_init = container.role == kube::Container::Role::kInit,
                       .is_app = container.role == kube::Container::Role::kApp};
  const kube::Quantity cpu = kube::AmountOf(container.resources.requests, kube::kCpu);
  if (pinned && managers.static_cpus && cpu.IsWhole()) ask.cpus = static_cast<size_t>(ToAmount("", cpu));
  if (pinned && managers.static_memory) AskForMemory(managers, container.resources.requests, ask);
  for (size_t i = 0; i < managers.device_resources.size(); ++i) {
    const auto limit = container.resources.limits.find(managers.device_resources[i].name);
    if (limit != container.resources.limits.end()) ask.devices.push_back({i, ToAmount(limit->first, limit->second)});
  }
  return ask;
}

}  // namespace

std::vector<int64_t> RequestAmounts(const NodeModel& model, const kube::ResourceList& requests) {
  std::vector<int64_t> amounts;
  amounts.reserve(model.resources.size());
  for (const NodeResource& resource : model.resources)
    amounts.push_back(ToAmount(resource.name, kube::AmountOf(requests, resource.name)));
  amounts.front() = 1;
  return amounts;
}

Demand DemandOf(const NodeModel& model, const kube::Pod& pod) {
  static const kube::Constraints none;
  Demand demand{.pod = &pod,
                .constraints = pod.constraints ? pod.constraints.get() : &none,
                .qos = kube::QosOf(pod),
                .lacking = kube::EffectiveRequests(pod)};
  demand.requests = RequestAmounts(model, demand.lacking);
  std::erase_if(demand.lacking, [&](const auto& request) {
    return request.second.IsZero() || std::ranges::count(model.resources, request.first, &NodeResource::name) > 0;
  });
  // The CPU and memory managers pass over a pod with pod-level resources.
  const bool pinned = demand.qos == kube::QosClass::kGuaranteed && !pod.HasPodLevelResources();
  demand.ask.containers.reserve(pod.containers.size());
  for (const kube::Container& container : pod.containers)
    demand.ask.containers.push_back(AskOf(model.managers, container, pinned));
  return demand;
}

}  // namespace estimator
