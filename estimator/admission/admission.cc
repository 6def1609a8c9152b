#include "estimator/admission/admission.h"

#include <algorithm>
#include <map>

#include "estimator/admission/cpu_manager.h"
#include "estimator/admission/device_manager.h"
#include "estimator/admission/memory_manager.h"

namespace estimator {
namespace {

// The most that the containers hold at any one time.
class Peak {
 public:
  void Add(int64_t amount, bool ends) {
    // Far above any machine, and far below overflow.
    const int64_t with_running = std::min(running_ + amount, int64_t{1} << 61U);
    peak_ = std::max(peak_, with_running);
    if (!ends) running_ = with_running;
  }
  int64_t value() const { return peak_; }

 private:
  int64_t running_ = 0;
  int64_t peak_ = 0;
};

class Admitter {
 public:
  Admitter(const Managers& managers, FreeResources& stock, Effort& effort)
      : managers_(managers),
        effort_(effort),
        cpus_(managers, stock, result_.held),
        memory_(managers, stock, result_.held),
        devices_(managers, stock, result_.held) {}

  void Serve(const PodRequest& pod, size_t count) {
    Alignment alignment;
    if (managers_.pod_scope)
      alignment = pod.containers.size() == 1 ? AlignFor(pod.containers.front()) : AlignFor(pod.Combined());
    result_.containers.reserve(count);
    for (size_t i = 0; i < count; ++i) {
      const ContainerRequest& ask = pod.containers[i];
      if (!managers_.pod_scope) alignment = AlignFor(ask);
      ContainerAllocation grant{.aligned_to = ask.empty() ? 0 : alignment.mask};
      std::optional<Rejection>& rejection = result_.rejection;
      if (!alignment.admitted)
        rejection = {"TopologyAffinityError", "Resources cannot be allocated with Topology locality"};
      if (!rejection) rejection = devices_.Allocate(ask, alignment.mask);
      if (!rejection) rejection = cpus_.Allocate(ask, alignment.mask, effort_, grant.cpus);
      if (!rejection) rejection = memory_.Allocate(ask, alignment, effort_, grant.memory);
      if (rejection) return;
      result_.containers.push_back(std::move(grant));
    }
  }

  Admission Finish() {
    memory_.Start();
    result_.relied_on_guess = devices_.relied_on_guess();
    return std::move(result_);
  }

  Availability Available() const {
    Availability available{.memory = std::vector<std::vector<int64_t>>(managers_.memory_types.size()),
                           .devices = std::vector<std::vector<int64_t>>(managers_.device_resources.size())};
    for (size_t node = 0; node < managers_.nodes(); ++node) {
      available.cpus.push_back(cpus_.Available(node));
      for (size_t i = 0; i < available.memory.size(); ++i) available.memory[i].push_back(memory_.Available(i, node));
      for (size_t i = 0; i < available.devices.size(); ++i) available.devices[i].push_back(devices_.Available(i, node));
    }
    return available;
  }

 private:
  Alignment AlignFor(const ContainerRequest& ask) {
    if (managers_.topology.policy == Policy::kNone) return {};
    std::vector<Hints> hints;
    hints.reserve(ask.devices.size() + 1 + ask.memory.size());
    devices_.AddHints(ask, effort_, hints);
    cpus_.AddHints(ask, effort_, hints);
    memory_.AddHints(ask, effort_, hints);
    return Align(managers_.topology, hints, effort_);
  }

  const Managers& managers_;
  Effort& effort_;
  Admission result_;
  CpuManager cpus_;
  MemoryManager memory_;
  DeviceManager devices_;
};

}  // namespace

bool PodRequest::empty() const { return std::ranges::all_of(containers, &ContainerRequest::empty); }

ContainerRequest PodRequest::Combined() const {
  ContainerRequest whole;
  Peak cpus;
  std::map<size_t, Peak> memory;
  std::map<size_t, Peak> devices;
  for (const ContainerRequest& ask : containers) {
    cpus.Add(static_cast<int64_t>(ask.cpus), ask.is_init);
    for (const ResourceAmount& wanted : ask.memory) memory[wanted.index].Add(wanted.amount, ask.is_init);
    for (const ResourceAmount& wanted : ask.devices) devices[wanted.index].Add(wanted.amount, ask.is_init);
    if (whole.unpinnable.empty()) whole.unpinnable = ask.unpinnable;
  }
  whole.cpus = static_cast<size_t>(cpus.value());
  for (const auto& [index, peak] : devices) whole.devices.push_back({index, peak.value()});
  for (const auto& [index, peak] : memory) {
    // The memory manager overlooks a type that only init containers and sidecars ask for.
    const auto asks = [type = index](const ContainerRequest& ask) {
      return ask.is_app && std::ranges::count(ask.memory, type, &ResourceAmount::index) > 0;
    };
    if (std::ranges::any_of(containers, asks)) whole.memory.push_back({index, peak.value()});
  }
  return whole;
}

Admission Admit(const Managers& managers, const PodRequest& ask, FreeResources& stock, Effort& effort) {
  Admitter admitter(managers, stock, effort);
  admitter.Serve(ask, ask.containers.size());
  return admitter.Finish();
}

Availability AvailableTo(const Managers& managers, const PodRequest& ask, size_t container, FreeResources stock,
                         Effort& effort) {
  Admitter admitter(managers, stock, effort);
  if (container > 0) admitter.Serve(ask, container);
  return admitter.Available();
}

}  // namespace estimator
