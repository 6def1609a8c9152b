#include "estimator/fit/sizing.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "estimator/fit/numa_widths.h"

namespace estimator {
namespace {

constexpr int64_t kEffortPerSizeTried = 100;
constexpr int64_t kEffortPerReplicaTried = 10;
constexpr int64_t kGibibyte = int64_t{1} << 30U;

// A size from which to search downward.
struct StartingSize {
  kube::Pod pod;
  ShrinkingRules rules = {.drops_nothing = true};
};

// Devices are never changed, so where there are any, all else must take their width.
int WidthToAgreeOn(const std::vector<RequestWidth>& widths) {
  const auto device = std::ranges::find_if(widths, kube::IsExtended, &RequestWidth::resource);
  return device != widths.end() ? device->width : std::ranges::max(widths, {}, &RequestWidth::width).width;
}

// Memory is rounded up to a figure that people would write, unless the NUMA nodes are too small for that.
int64_t LeastOfWidth(const NodeModel& model, const Demand& demand, const std::string& resource, int width) {
  const int64_t too_little = MostOn(model.managers, resource, width - 1);
  const bool has_room = MostOn(model.managers, resource, width) - too_little >= 4 * kGibibyte;
  const int64_t step = resource == kube::kMemory && has_room ? kGibibyte : StepOf(model, demand, resource);
  return ((too_little / step) + 1) * step;
}

// Raises in `resources` what is too narrow in `request`, and keeps the search from cutting anything below that width.
void Widen(const NodeModel& model, const Demand& demand, const ContainerRequest& request,
           kube::RequestsAndLimits& resources, ShrinkingRules& rules) {
  const std::vector<RequestWidth> widths = WidthsOf(model.managers, request);
  if (widths.empty()) return;
  const int aim = WidthToAgreeOn(widths);
  if (aim == 1 || std::cmp_greater(aim, model.managers.nodes())) return;
  for (const RequestWidth& one : widths) {
    if (kube::IsExtended(one.resource) || !resources.requests.contains(one.resource)) continue;
    const bool is_wide_itself = WidthOf(model.managers, one.resource, one.amount) >= aim;
    // Memory and hugepages share a width, so one of them is enough.
    if (!is_wide_itself && (one.width >= aim || kube::IsHugepages(one.resource))) continue;
    const int64_t own = ToAmount(one.resource, resources.requests.at(one.resource));
    const int64_t least = LeastOfWidth(model, demand, one.resource, aim) - (one.amount - own);
    if (!is_wide_itself) SetRequest(one.resource, least, resources);
    rules.floors[one.resource] = std::max({rules.floors[one.resource], least, int64_t{1}});
  }
}

// The container that takes up the difference when the pod is aligned as a whole: the largest whose CPUs are pinned.
kube::RequestsAndLimits& MainResourcesOf(const PodRequest& request, kube::Pod& pod) {
  if (request.pool) return *pod.pod_resources;
  const auto main = std::ranges::max_element(
      request.containers, {}, [](const ContainerRequest& one) { return std::pair(one.is_app, one.cpus); });
  return pod.containers[static_cast<size_t>(main - request.containers.begin())].resources;
}

// The pod with resources that agree on more than one NUMA node. Nothing if it needs no more than one.
std::optional<StartingSize> Widened(const NodeModel& model, const Demand& demand) {
  if (model.managers.topology.policy != Policy::kRestricted) return std::nullopt;
  StartingSize start{.pod = *demand.pod};
  const PodRequest& request = demand.of_managers;
  if (model.managers.pod_scope) {
    Widen(model, demand, request.Combined(), MainResourcesOf(request, start.pod), start.rules);
  } else {
    for (size_t i = 0; i < request.containers.size(); ++i)
      Widen(model, demand, request.containers[i], start.pod.containers[i].resources, start.rules);
  }
  if (start.rules.floors.empty()) return std::nullopt;
  return start;
}

// The API server refuses a pod whose containers have outgrown its own resources.
bool IsConsistent(const kube::Pod& pod) {
  if (!pod.pod_resources) return true;
  const kube::ResourceList together = kube::ContainerPeak(pod, &kube::RequestsAndLimits::requests);
  return std::ranges::all_of(pod.pod_resources->requests, [&](const auto& request) {
    return request.second >= kube::AmountOf(together, request.first);
  });
}

struct Goal {
  int64_t replicas = 1;
  Requirements requirements;
};

bool AllFit(const NodeModel& model, const NodeState& state, const Demand& demand, Goal goal, Effort& effort) {
  if (!HasRoom(model, state, demand)) return false;
  if (goal.replicas == 1 && !goal.requirements.any())
    return Judge(model, state, demand, effort).fits() && !effort.exhausted();
  NodeState scratch = state;
  Placer placer(model, scratch, demand);
  for (int64_t placed = 0; placed < goal.replicas; ++placed) {
    if (!effort.Spend(kEffortPerReplicaTried)) return false;
    const std::optional<Admission> admission = placer.Place(effort);
    if (!admission) return false;
    if (goal.requirements.any() && !goal.requirements.FirstUnmetBy(ShortcomingsOf(model, demand, *admission)).empty())
      return false;
  }
  return !effort.exhausted();
}

SizeTrial TrialOnNode(const NodeModel& model, const NodeState& state, const Demand& demand, Goal goal, Effort& effort) {
  return [&, goal](const kube::Pod& pod) {
    return effort.Spend(kEffortPerSizeTried) &&
           AllFit(model, state, DemandOf(model, pod, demand.elsewhere), goal, effort);
  };
}

}  // namespace

std::optional<kube::Pod> Suggest(const NodeModel& model, const Workload& workload, const SizeTrial& passes) {
  const kube::Pod& pod = *workload.pod;
  const Demand demand = DemandOf(model, pod);
  // The bounds are checked last, since the search takes a size that fails for too large.
  const auto if_allowed = [&](std::optional<kube::Pod> found) {
    return found && workload.Allows(*found) ? std::move(found) : std::nullopt;
  };
  std::optional<kube::Pod> nearest = if_allowed(Shrink(model, demand, {.drops_nothing = true}, passes));
  const std::optional<StartingSize> wide = Widened(model, demand);
  if (!wide || !IsConsistent(wide->pod)) return nearest;
  std::optional<kube::Pod> other = if_allowed(Shrink(model, DemandOf(model, wide->pod), wide->rules, passes));
  if (!nearest || (other && SizeDistance(pod, *other) < SizeDistance(pod, *nearest))) return other;
  return nearest;
}

double SizeDistance(const kube::Pod& from, const kube::Pod& to) {
  const kube::ResourceList before = kube::EffectiveRequests(from);
  const kube::ResourceList after = kube::EffectiveRequests(to);
  double distance = 0;
  for (const auto& [resource, amount] : before) {
    const auto logarithm = [&, &name = resource](const kube::Quantity& quantity) {
      return std::log1p(static_cast<double>(ToAmount(name, quantity)));
    };
    distance += std::abs(logarithm(amount) - logarithm(kube::AmountOf(after, resource)));
  }
  return distance;
}

std::optional<kube::Pod> SuggestOnNode(const NodeModel& model, const NodeState& state, const Demand& demand,
                                       const Workload& workload, Requirements requirements, Effort& effort) {
  const SizeTrial fits = TrialOnNode(model, state, demand, {workload.wanted, requirements}, effort);
  return Suggest(model, workload, fits);
}

std::optional<kube::Pod> NearestFit(const NodeModel& model, const NodeState& state, const Demand& demand,
                                    Effort& effort) {
  return Shrink(model, demand, {}, TrialOnNode(model, state, demand, Goal(), effort));
}

bool NearestFitIsTheSuggestion(const NodeModel& model, const Demand& demand) {
  const auto is_never_dropped = [](const auto& request) {
    return request.first == kube::kCpu || request.first == kube::kMemory;
  };
  return model.managers.topology.policy != Policy::kRestricted &&
         std::ranges::all_of(kube::EffectiveRequests(*demand.pod), is_never_dropped);
}

}  // namespace estimator
