#include "estimator/judge/demand.h"

#include <fmt/format.h>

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
      request.unpinnable = kFractionOfAByte;
    } else if (type == managers.memory_types.end()) {
      request.unpinnable = "no NUMA node has " + resource;
    } else {
      request.memory.push_back({static_cast<size_t>(type - managers.memory_types.begin()), ToAmount(resource, amount)});
    }
  }
}

// The device manager reads limits, of a pod of any QoS class.
void AddDeviceLimits(const Managers& managers, const kube::ResourceList& limits, const Demand& demand,
                     ContainerRequest& request) {
  for (size_t i = 0; i < managers.device_resources.size(); ++i) {
    const auto limit = limits.find(managers.device_resources[i].name);
    if (limit != limits.end() && std::ranges::count(demand.left_to_dra, limit->first) == 0)
      request.devices.push_back({i, ToAmount(limit->first, limit->second)});
  }
}

ContainerRequest PinnedPartOf(const Managers& managers, const kube::ResourceList& requests) {
  ContainerRequest request;
  if (managers.static_cpus) request.cpus = ExclusiveCpus(requests);
  if (managers.static_memory) AddPinnedMemory(managers, requests, request);
  return request;
}

// Mirrors podGuaranteedCPUs in cpumanager/policy_static.go and getPodRequestedResources in
// memorymanager/policy_static.go, both under pkg/kubelet/cm.
ContainerRequest PoolFor(const Managers& managers, const kube::Pod& pod) {
  kube::ResourceList requests = pod.pod_resources->requests;
  std::erase_if(requests, [](const auto& request) { return request.second.IsZero(); });
  ContainerRequest pool = PinnedPartOf(managers, requests);
  // Here the memory manager takes its own failure for nothing to do.
  if (pool.unpinnable == kFractionOfAByte) return {.cpus = pool.cpus};
  return pool;
}

PodRequest RequestOfManagers(const NodeModel& model, const Demand& demand) {
  const kube::Pod& pod = *demand.pod;
  const Managers& managers = model.managers;
  const bool may_be_pinned = kube::MayBePinned(pod, model.features.pod_level_managers);
  PodRequest of_pod{.at_pod_level = model.features.pod_level_managers && pod.HasPodLevelResources()};
  if (of_pod.at_pod_level && managers.pod_scope)
    of_pod.pool = may_be_pinned ? PoolFor(managers, pod) : ContainerRequest();
  of_pod.containers.reserve(pod.containers.size());
  for (const kube::Container& container : pod.containers) {
    const bool pinned = may_be_pinned && (!of_pod.at_pod_level || kube::IsGuaranteedAlone(container));
    ContainerRequest& request = of_pod.containers.emplace_back(
        pinned ? PinnedPartOf(managers, container.resources.requests) : ContainerRequest());
    request.pins_nothing = may_be_pinned && !pinned && managers.static_memory && !of_pod.pool;
    request.is_init = container.role == kube::Container::Role::kInit;
    request.is_app = container.role == kube::Container::Role::kApp;
    AddDeviceLimits(managers, container.resources.limits, demand, request);
  }
  return of_pod;
}

// Whether a DeviceClass maps the name only the cluster knows. Mirrors shouldDelegateResourceToDRA in
// pkg/scheduler/framework/plugins/noderesources/fit.go.
bool DraMayBack(const NodeModel& model, const Demand& demand, const std::string& resource) {
  // A pod that has passed the scheduler says so itself, and one that bypasses it gets no claim.
  if (!demand.constraints->node_name.empty() || !demand.pod->uid.empty())
    return std::ranges::count(demand.pod->dra_resources, resource) > 0;
  // Without a Node the release is unknown, but the kubelet's own file may show that DRA is in use.
  const bool seen_in_use = !model.cluster_known() && !model.snapshot.kubelet->prepared.users.empty();
  if (!model.features.dra_backs_extended_resources && !seen_in_use) return false;
  if (resource.starts_with("deviceclass.resource.kubernetes.io/")) return true;
  const auto& drivers = model.snapshot.dra_drivers;
  if (!kube::IsExtended(resource) || (drivers && drivers->empty())) return false;
  const auto own = std::ranges::find(model.resources, resource, &NodeResource::name);
  return own == model.resources.end() || (own->allocatable == 0 && own->by_kubelet);
}

}  // namespace

std::vector<int64_t> RequestAmounts(const NodeModel& model, const kube::ResourceList& requests) {
  std::vector<int64_t> amounts(model.resources.size());
  for (const auto& [name, quantity] : requests) {
    const auto resource = std::ranges::find(model.resources, name, &NodeResource::name);
    if (resource != model.resources.end())
      amounts[static_cast<size_t>(resource - model.resources.begin())] = ToAmount(name, quantity);
  }
  amounts[kPodCountResource] = 1;
  return amounts;
}

std::string TermsOf(const NodeModel& model) {
  const Managers& managers = model.managers;
  const kube::KubeletFeatures& features = model.features;
  const auto& drivers = model.snapshot.dra_drivers;
  std::string terms =
      fmt::format("{:d}{:d}{:d}{:d}{:d}{:d}{:d} {}", managers.static_cpus, managers.static_memory, managers.pod_scope,
                  features.pod_level_managers, features.compares_taint_values, features.dra_backs_extended_resources,
                  drivers && drivers->empty(), fmt::join(managers.memory_types, ","));
  for (const DeviceResource& resource : managers.device_resources) terms += " +" + resource.name;
  for (const NodeResource& resource : model.resources)
    terms += fmt::format(" {}{:d}{:d}", resource.name, resource.allocatable == 0, resource.by_kubelet);
  return terms;
}

Demand DemandOf(const NodeModel& model, const kube::Pod& pod, const Elsewhere* elsewhere) {
  static const kube::Constraints unconstrained;
  Demand demand;
  demand.pod = &pod;
  demand.elsewhere = elsewhere;
  demand.constraints = pod.constraints ? pod.constraints.get() : &unconstrained;
  demand.qos = kube::QosOf(pod);

  kube::ResourceList requests = kube::EffectiveRequests(pod);
  for (const auto& [resource, amount] : requests) {
    if (!amount.IsZero() && DraMayBack(model, demand, resource)) demand.left_to_dra.push_back(resource);
  }
  for (const std::string& resource : demand.left_to_dra) requests.erase(resource);
  demand.requests = RequestAmounts(model, requests);
  std::erase_if(requests, [&](const auto& request) {
    return request.second.IsZero() || std::ranges::count(model.resources, request.first, &NodeResource::name) > 0;
  });
  demand.lacking = std::move(requests);

  demand.of_managers = RequestOfManagers(model, demand);
  demand.compares_taint_values = model.features.compares_taint_values;
  return demand;
}

}  // namespace estimator
