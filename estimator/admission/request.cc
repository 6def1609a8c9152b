#include "estimator/admission/request.h"

#include <algorithm>
#include <map>

namespace estimator {
namespace {

// The most that the containers hold at any one time.
class Peak {
 public:
  void Add(int64_t amount, bool is_init) {
    // Far above any machine, and far below overflow.
    const int64_t with_running = std::min(running_ + amount, int64_t{1} << 61U);
    peak_ = std::max(peak_, with_running);
    if (!is_init) running_ = with_running;
  }
  int64_t value() const { return peak_; }

 private:
  int64_t running_ = 0;
  int64_t peak_ = 0;
};

bool AppAsksForMemory(const PodRequest& pod, size_t type) {
  return std::ranges::any_of(pod.containers, [type](const ContainerRequest& container) {
    return container.is_app && std::ranges::count(container.memory, type, &ResourceAmount::index) > 0;
  });
}

}  // namespace

bool PodRequest::empty() const {
  return (!pool || pool->empty()) && std::ranges::all_of(containers, &ContainerRequest::empty);
}

// Mirrors, under pkg/kubelet/cm: podGuaranteedCPUs in cpumanager/policy_static.go, getPodRequestedResources in
// memorymanager/policy_static.go, and getPodDeviceRequest in devicemanager/topology_hints.go.
ContainerRequest PodRequest::Combined() const {
  ContainerRequest combined;
  Peak cpus;
  std::map<size_t, Peak> memory;
  std::map<size_t, Peak> devices;
  for (const ContainerRequest& container : containers) {
    cpus.Add(static_cast<int64_t>(container.cpus), container.is_init);
    for (const ResourceAmount& wanted : container.memory) memory[wanted.index].Add(wanted.amount, container.is_init);
    for (const ResourceAmount& wanted : container.devices) devices[wanted.index].Add(wanted.amount, container.is_init);
    if (combined.unpinnable.empty()) combined.unpinnable = container.unpinnable;
  }
  combined.cpus = static_cast<size_t>(cpus.value());
  for (const auto& [resource, peak] : devices) combined.devices.push_back({resource, peak.value()});
  if (pool)
    return {.cpus = pool->cpus,
            .memory = pool->memory,
            .devices = std::move(combined.devices),
            .unpinnable = pool->unpinnable};
  for (const auto& [type, peak] : memory) {
    // The memory manager overlooks a type that only init containers and sidecars ask for.
    if (AppAsksForMemory(*this, type)) combined.memory.push_back({type, peak.value()});
  }
  return combined;
}

}  // namespace estimator
