#include "estimator/judge/unlisted_pods.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "estimator/judge/verdict.h"
#include "kube/kubelet/pinning.h"

namespace estimator {
namespace {

// Up to these counts every combination is tried.
constexpr size_t kFewLeavers = 3;
constexpr size_t kFewNewcomers = 4;
// A few milliseconds. Only a CNR that is far behind comes near it.
constexpr int64_t kMostAdmissionsTried = 2000;

using Order = std::vector<size_t>;
using Leavers = std::vector<const Resident*>;

PodAllocation TakeIfAdmitted(const Managers& managers, const PodRequest& request, FreeResources& free) {
  FreeResources after = free;
  Effort effort(kEffortForOnePod);
  Admission admission = Admit(managers, request, after, effort);
  if (admission.rejection) return {};
  free = std::move(after);
  return std::move(admission.held);
}

// The first is the order given.
std::vector<Order> PossibleOrders(const kube::Pods& pods) {
  const auto arrival = [&](size_t position) { return pods[position]->arrival; };
  Order order(pods.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<Order> orders = {order};
  if (pods.size() <= kFewNewcomers) {
    while (std::ranges::next_permutation(order).found) {
      if (std::ranges::is_sorted(order, {}, arrival)) orders.push_back(order);
    }
    return orders;
  }
  std::ranges::reverse(order);
  std::ranges::stable_sort(order, {}, arrival);
  if (order != orders.front()) orders.push_back(order);
  return orders;
}

// The sets of holders that the kubelet may have released. The first is the empty one.
std::vector<Leavers> PossibleLeavers(const NodeModel& model) {
  Leavers all;
  for (const Resident& resident : model.residents) {
    if (!resident.held.empty() && MayHaveLeft(resident)) all.push_back(&resident);
  }
  std::vector<Leavers> sets(1);
  if (all.size() > kFewLeavers) {
    sets.push_back(all);
    for (const Resident* one : all) sets.push_back({one});
    return sets;
  }
  for (const Resident* one : all) {
    for (size_t i = 0, before = sets.size(); i < before; ++i) {
      Leavers with = sets[i];
      with.push_back(one);
      sets.push_back(std::move(with));
    }
  }
  return sets;
}

// The leavers go just before the pod at `leave_at` comes.
FreeResources FreeAfter(const NodeModel& model, const std::vector<PodRequest>& requests, const Order& order,
                        const Leavers& leavers, size_t leave_at) {
  FreeResources free = model.state.free;
  for (size_t step = 0; step < order.size(); ++step) {
    if (step == leave_at) {
      for (const Resident* leaver : leavers) Release(model.managers, leaver->held, free);
    }
    TakeIfAdmitted(model.managers, requests[order[step]], free);
  }
  return free;
}

bool SkipsAny(size_t newcomers, const std::vector<Order>& orders, const std::vector<Leavers>& leaver_sets) {
  // The second set is that of all the leavers, if they are many.
  return (newcomers > kFewNewcomers && orders.size() > 1) ||
         (leaver_sets.size() > 1 && leaver_sets[1].size() > kFewLeavers);
}

bool LowerTo(const std::vector<int64_t>& bound, std::vector<int64_t>& amounts) {
  bool lowered = false;
  for (size_t i = 0; i < amounts.size(); ++i) {
    lowered = lowered || bound[i] < amounts[i];
    amounts[i] = std::min(amounts[i], bound[i]);
  }
  return lowered;
}

void KeepCommon(FreeResources free, std::optional<FreeResources>& common) {
  if (common) {
    KeepWithin(free, *common);
  } else {
    common = std::move(free);
  }
}

// What can be told without working out the pod's demand.
bool MayHoldSomething(const NodeModel& model, const kube::Pod& pod) {
  // Its spec is not what it was admitted with, and it has run long enough for the CNR to know.
  if (pod.pending_resize != kube::PendingResize::kNone) return false;
  const Managers& managers = model.managers;
  const bool may_be_pinned =
      (managers.static_cpus || managers.static_memory) && kube::MayBePinned(pod, model.features.pod_level_managers);
  return may_be_pinned || !managers.device_resources.empty();
}

}  // namespace

bool AsksForAnything(const PodRequest& request) {
  const ContainerRequest wanted = request.Combined();
  const auto is_any = [](const ResourceAmount& one) { return one.amount > 0; };
  return wanted.cpus > 0 || std::ranges::any_of(wanted.memory, is_any) || std::ranges::any_of(wanted.devices, is_any);
}

bool MayHaveLeft(const Resident& resident) { return !resident.pod || resident.pod->terminating; }

bool WouldHoldSomething(const NodeModel& model, const kube::Pod& pod) {
  return MayHoldSomething(model, pod) && AsksForAnything(DemandOf(model, pod).of_managers);
}

bool IsHalfAdmitted(const NodeModel& model, const kube::Pod& pod, const kube::Holding& held) {
  if (pod.terminating || !MayHoldSomething(model, pod)) return false;
  const Managers& managers = model.managers;
  PodRequest request = DemandOf(model, pod).of_managers;
  std::erase_if(request.containers, [](const ContainerRequest& container) { return container.is_init; });
  const ContainerRequest lasting = request.Combined();
  const auto lacks_memory = [&](const ResourceAmount& wanted) {
    int64_t bytes = 0;
    for (const kube::MemoryBlock& block : held.memory)
      bytes += block.resource == managers.memory_types[wanted.index] ? block.size : 0;
    return bytes < wanted.amount;
  };
  const auto lacks_devices = [&](const ResourceAmount& wanted) {
    const std::string& name = managers.device_resources[wanted.index].name;
    return std::ranges::count_if(held.devices, [&](const auto& one) { return one.first.resource == name; }) <
           wanted.amount;
  };
  return held.cpus.size() < lasting.cpus || std::ranges::any_of(lasting.memory, lacks_memory) ||
         std::ranges::any_of(lasting.devices, lacks_devices);
}

PodAllocation TakeFor(const NodeModel& model, const kube::Pod& pod, FreeResources& free) {
  return TakeIfAdmitted(model.managers, DemandOf(model, pod).of_managers, free);
}

OtherCourses TryOtherCourses(const NodeModel& model, const kube::Pods& unlisted, const kube::Pods& waiting) {
  kube::Pods pods;
  std::vector<PodRequest> requests;
  for (const kube::Pods* list : {&unlisted, &waiting}) {
    for (const auto& pod : *list) {
      PodRequest request = DemandOf(model, *pod).of_managers;
      if (request.empty()) continue;
      pods.push_back(pod);
      requests.push_back(std::move(request));
    }
  }
  const std::vector<Order> orders = PossibleOrders(pods);
  const std::vector<Leavers> leaver_sets = PossibleLeavers(model);
  std::optional<FreeResources> surely_free;
  Effort admissions(kMostAdmissionsTried);
  // The likeliest first: that the leavers had gone before any pod came.
  for (size_t leave_at = 0; leave_at < pods.size(); ++leave_at) {
    for (const Order& order : orders) {
      for (const Leavers& leavers : leaver_sets) {
        const bool is_new = !leavers.empty() || (leave_at == 0 && &order != &orders.front());
        if (!is_new || !admissions.Spend(std::ssize(pods))) continue;
        KeepCommon(FreeAfter(model, requests, order, leavers, leave_at), surely_free);
      }
    }
  }
  const bool skipped_any = SkipsAny(pods.size(), orders, leaver_sets) || admissions.exhausted();
  return {.free = std::move(surely_free), .all_tried = pods.empty() || !skipped_any};
}

bool KeepWithin(const FreeResources& bound, FreeResources& free) {
  const bool fewer_cpus = !bound.cpus.Includes(free.cpus);
  free.cpus &= bound.cpus;
  const bool less_memory = LowerTo(bound.memory, free.memory);
  const bool fewer_devices = LowerTo(bound.devices, free.devices);
  return fewer_cpus || less_memory || fewer_devices;
}

}  // namespace estimator
