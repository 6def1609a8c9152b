#include "estimator/fit/nearest.h"

#include <algorithm>

namespace estimator {
namespace {

// A ceiling on what any one container may have of a resource.
struct Cap {
  std::string resource;
  int64_t step = 1;
  int64_t lowest = 0;   // In steps, as are the next two.
  int64_t highest = 0;  // Changes nothing, or only rounds to a step.
  int64_t current = 0;
};

int64_t StepOf(const NodeModel& model, const Demand& demand, const std::string& resource) {
  if (kube::IsHugepages(resource)) return kube::PageSizeOf(resource);
  if (kube::IsMeasuredInBytes(resource)) return int64_t{1} << 20U;
  if (resource != kube::kCpu) return 1;
  if (std::ranges::none_of(demand.ask.containers, &ContainerRequest::cpus)) return 10;
  return 1000 * static_cast<int64_t>(model.managers.full_cores_only ? model.managers.layout.threads_per_core() : 1);
}

class Shrinker {
 public:
  Shrinker(const NodeModel& model, const NodeState& state, const Demand& demand, Effort& effort)
      : model_(model),
        state_(state),
        original_(*demand.pod),
        effort_(effort),
        trial_(*demand.pod),
        may_pin_(model.managers.static_cpus && demand.qos == kube::QosClass::kGuaranteed &&
                 !demand.pod->HasPodLevelResources()) {
    kube::ResourceList largest = original_.pod_resources.value_or(kube::RequestsAndLimits()).requests;
    for (const kube::Container& container : original_.containers) kube::RaiseTo(largest, container.resources.requests);
    for (const auto& [resource, amount] : largest) {
      const int64_t step = StepOf(model, demand, resource);
      const int64_t highest = (ToAmount(resource, amount) + step - 1) / step;
      // Without CPU or memory it would be of another QoS class.
      if (highest > 0)
        caps_.push_back(
            {resource, step, resource == kube::kCpu || resource == kube::kMemory ? 1 : 0, highest, highest});
    }
    // Devices are given back first, since a pod can least do without them.
    std::ranges::stable_partition(caps_, [](const Cap& cap) { return kube::IsExtended(cap.resource); });
  }

  std::optional<kube::Pod> Run() {
    if (Fits()) return trial_;
    std::optional<kube::Pod> best;
    double most_kept = -1;
    for (Cap& cap : caps_) {
      cap.current = cap.lowest;
      if (Fits()) {
        Raise(cap);
        const double kept = static_cast<double>(cap.current) / static_cast<double>(cap.highest);
        if (kept > most_kept) std::tie(most_kept, best) = std::pair(kept, trial_);
      }
      cap.current = cap.highest;
    }
    if (best) return best;
    for (Cap& cap : caps_) cap.current = cap.lowest;
    if (!Fits()) return std::nullopt;
    for (Cap& cap : caps_) Raise(cap);
    return trial_;
  }

 private:
  // From a value that fits, to the highest that bisection finds.
  void Raise(Cap& cap) {
    int64_t fitting = cap.current;
    for (int64_t above = cap.highest + 1; above - fitting > 1;) {
      cap.current = above > cap.highest ? cap.highest : fitting + ((above - fitting) / 2);
      (Fits() ? fitting : above) = cap.current;
    }
    cap.current = fitting;
    Apply();
  }

  void Apply() {
    trial_.containers = original_.containers;
    trial_.pod_resources = original_.pod_resources;
    for (const Cap& cap : caps_) {
      for (kube::Container& container : trial_.containers) Limit(cap, 0, container.resources);
      if (!trial_.pod_resources) continue;
      const kube::ResourceList containers = kube::ContainerPeak(trial_, &kube::RequestsAndLimits::requests);
      Limit(cap, ToAmount(cap.resource, kube::AmountOf(containers, cap.resource)), *trial_.pod_resources);
    }
  }

  void Limit(const Cap& cap, int64_t floor, kube::RequestsAndLimits& resources) const {
    const auto request = resources.requests.find(cap.resource);
    if (request == resources.requests.end()) return;
    const int64_t wanted = ToAmount(cap.resource, request->second);
    const bool whole_cpus = cap.resource == kube::kCpu && wanted % 1000 == 0;
    // Pinned CPUs come in whole steps.
    int64_t amount =
        std::min(whole_cpus ? (wanted + cap.step - 1) / cap.step * cap.step : wanted, cap.current * cap.step);
    // A whole number would take shared CPUs for pinned ones.
    if (cap.resource == kube::kCpu && !whole_cpus && amount % 1000 == 0 && may_pin_) amount -= 10;
    const kube::Quantity capped = ToQuantity(cap.resource, std::max(amount, floor));
    const auto limit = resources.limits.find(cap.resource);
    if (limit != resources.limits.end() && limit->second == request->second) limit->second = capped;
    request->second = capped;
  }

  bool Fits() {
    if (!effort_.Spend(100)) return false;
    Apply();
    const Demand demand = DemandOf(model_, trial_);
    return HasRoom(model_, state_, demand) && Judge(model_, state_, demand, effort_).fits() && !effort_.exhausted();
  }

  const NodeModel& model_;
  const NodeState& state_;
  const kube::Pod& original_;
  Effort& effort_;
  kube::Pod trial_;
  bool may_pin_;
  std::vector<Cap> caps_;
};

}  // namespace

std::optional<kube::Pod> NearestFit(const NodeModel& model, const NodeState& state, const Demand& demand,
                                    Effort& effort) {
  return Shrinker(model, state, demand, effort).Run();
}

}  // namespace estimator
