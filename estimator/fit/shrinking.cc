#include "estimator/fit/shrinking.h"

#include <algorithm>
#include <string>
#include <vector>

#include "kube/kubelet/pinning.h"

namespace estimator {
namespace {

constexpr int64_t kWholeCpu = 1000;
constexpr int64_t kSharedCpuStep = 10;
constexpr int64_t kBytesStep = int64_t{1} << 20U;

// A ceiling on what any one container may have of a resource.
struct Cap {
  std::string resource;
  int64_t step = 1;
  int64_t lowest = 0;   // In steps, as are the next two.
  int64_t highest = 0;  // Changes nothing, or only rounds to a step.
  int64_t current = 0;
};

int64_t StepsToHold(int64_t amount, int64_t step) { return (amount + step - 1) / step; }

// Katalyst's reclaimed CPUs and memory are extended resources in name only.
bool IsDevice(const std::string& resource) {
  return kube::IsExtended(resource) && resource != kube::kReclaimedCpu && resource != kube::kReclaimedMemory;
}

// One for each resource that the pod requests and that may be cut, at its highest.
std::vector<Cap> CapsOf(const NodeModel& model, const Demand& demand, const ShrinkingRules& rules) {
  kube::ResourceList largest = demand.pod->pod_resources.value_or(kube::RequestsAndLimits()).requests;
  for (const kube::Container& container : demand.pod->containers) kube::RaiseTo(largest, container.resources.requests);
  std::vector<Cap> caps;
  for (const auto& [resource, amount] : largest) {
    if (rules.drops_nothing && IsDevice(resource)) continue;
    Cap cap{.resource = resource, .step = StepOf(model, demand, resource)};
    cap.highest = StepsToHold(ToAmount(resource, amount), cap.step);
    cap.current = cap.highest;
    // Without CPU or memory it would be of another QoS class.
    if (rules.drops_nothing || resource == kube::kCpu || resource == kube::kMemory) cap.lowest = 1;
    if (const auto floor = rules.floors.find(resource); floor != rules.floors.end())
      cap.lowest = std::min(StepsToHold(floor->second, cap.step), cap.highest);
    if (cap.highest > 0) caps.push_back(cap);
  }
  // Devices are raised again first, since a pod can least do without them.
  std::ranges::stable_partition(caps, [](const Cap& cap) { return kube::IsExtended(cap.resource); });
  return caps;
}

class Shrinker {
 public:
  Shrinker(const NodeModel& model, const Demand& demand, const ShrinkingRules& rules, const SizeTrial& passes)
      : original_(*demand.pod),
        passes_(passes),
        trial_(*demand.pod),
        whole_cpus_are_pinned_(model.managers.static_cpus &&
                               kube::MayBePinned(*demand.pod, model.features.pod_level_managers)),
        caps_(CapsOf(model, demand, rules)) {}

  std::optional<kube::Pod> Run() {
    // Rounding up to whole cores may be all that it takes.
    if (Fits()) return trial_;
    if (auto pod = CutOneResource()) return pod;
    return CutAllResources();
  }

 private:
  // Of the resources whose cut is enough, the one of which the largest share is kept.
  std::optional<kube::Pod> CutOneResource() {
    std::optional<kube::Pod> best;
    double most_kept = -1;
    for (Cap& cap : caps_) {
      cap.current = cap.lowest;
      if (Fits()) {
        RaiseWhileItFits(cap);
        const double kept = static_cast<double>(cap.current) / static_cast<double>(cap.highest);
        if (kept > most_kept) {
          most_kept = kept;
          best = trial_;
        }
      }
      cap.current = cap.highest;
    }
    return best;
  }

  std::optional<kube::Pod> CutAllResources() {
    for (Cap& cap : caps_) cap.current = cap.lowest;
    if (!Fits()) return std::nullopt;
    for (Cap& cap : caps_) RaiseWhileItFits(cap);
    return trial_;
  }

  // From a value that fits, to the highest that bisection finds.
  void RaiseWhileItFits(Cap& cap) {
    int64_t fitting = cap.current;
    int64_t failing = cap.highest + 1;
    int64_t next = cap.highest;  // Often no cut is needed.
    while (failing - fitting > 1) {
      cap.current = next;
      if (Fits()) {
        fitting = next;
      } else {
        failing = next;
      }
      next = fitting + ((failing - fitting) / 2);
    }
    cap.current = fitting;
    ApplyCaps();
  }

  // Makes `trial_` the pod under the current caps.
  void ApplyCaps() {
    trial_.containers = original_.containers;
    trial_.pod_resources = original_.pod_resources;
    for (const Cap& cap : caps_) {
      for (kube::Container& container : trial_.containers) ApplyCap(cap, /*floor=*/0, container.resources);
      if (!trial_.pod_resources) continue;
      // A pod may not request less than its containers do together.
      const kube::ResourceList together = kube::ContainerPeak(trial_, &kube::RequestsAndLimits::requests);
      ApplyCap(cap, ToAmount(cap.resource, kube::AmountOf(together, cap.resource)), *trial_.pod_resources);
    }
  }

  void ApplyCap(const Cap& cap, int64_t floor, kube::RequestsAndLimits& resources) const {
    const auto request = resources.requests.find(cap.resource);
    if (request == resources.requests.end()) return;
    const int64_t amount = CappedAmount(cap, ToAmount(cap.resource, request->second));
    SetRequest(cap.resource, std::max(amount, floor), resources);
  }

  int64_t CappedAmount(const Cap& cap, int64_t wanted) const {
    const int64_t ceiling = cap.current * cap.step;
    if (cap.resource != kube::kCpu) return std::min(wanted, ceiling);
    // Pinned CPUs come in whole steps.
    if (wanted % kWholeCpu == 0) return std::min(StepsToHold(wanted, cap.step) * cap.step, ceiling);
    // Shared CPUs must not become a whole number, which would be pinned.
    const int64_t shared = std::min(wanted, ceiling);
    return whole_cpus_are_pinned_ && shared % kWholeCpu == 0 ? shared - kSharedCpuStep : shared;
  }

  // Under the current caps, and for certain.
  bool Fits() {
    ApplyCaps();
    return passes_(trial_);
  }

  const kube::Pod& original_;
  const SizeTrial& passes_;
  kube::Pod trial_;
  bool whole_cpus_are_pinned_;
  std::vector<Cap> caps_;
};

}  // namespace

std::optional<kube::Pod> Shrink(const NodeModel& model, const Demand& demand, const ShrinkingRules& rules,
                                const SizeTrial& passes) {
  return Shrinker(model, demand, rules, passes).Run();
}

int64_t StepOf(const NodeModel& model, const Demand& demand, const std::string& resource) {
  if (kube::IsHugepages(resource)) return std::clamp<int64_t>(kube::PageSizeOf(resource), 1, kLargestAmount);
  if (kube::IsMeasuredInBytes(resource)) return kBytesStep;
  if (resource != kube::kCpu) return 1;
  if (demand.of_managers.Combined().cpus == 0) return kSharedCpuStep;
  if (!model.managers.cpu_options.full_cores_only) return kWholeCpu;
  return kWholeCpu * static_cast<int64_t>(model.managers.layout->threads_per_core());
}

void SetRequest(const std::string& resource, int64_t amount, kube::RequestsAndLimits& resources) {
  kube::Quantity& request = resources.requests.at(resource);
  const kube::Quantity changed = ToQuantity(resource, amount);
  const auto limit = resources.limits.find(resource);
  if (limit != resources.limits.end() && limit->second == request) limit->second = changed;
  request = changed;
}

}  // namespace estimator
