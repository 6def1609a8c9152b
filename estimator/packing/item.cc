#include "estimator/packing/item.h"

#include <algorithm>
#include <numeric>

namespace estimator {
namespace {

// The first resource, the number of pods, is left out: every pod takes one.
double SizeOf(const NodeModel& model, const Demand& demand) {
  double size = 0;
  for (size_t i = 0; i < model.resources.size(); ++i) {
    if (i == kPodCountResource) continue;
    if (const int64_t allocatable = model.resources[i].allocatable; allocatable > 0)
      size += static_cast<double>(demand.requests[i]) / static_cast<double>(allocatable);
  }
  return size;
}

// All that a node looks at, but for the labels.
auto ShapeKey(const kube::Pod& pod) {
  return std::tie(pod.containers, pod.pod_resources, pod.overhead, pod.host_ports, pod.anti_affinity, pod.qos_level,
                  pod.priority, *pod.constraints);
}

// Breaks the last ties.
auto NameKey(const Workload& workload) {
  return std::tie(workload.pod->name_space, workload.pod->labels, workload.pod->name, workload.kind, workload.wanted,
                  workload.not_evaluated, workload.warnings);
}

bool GoesBefore(const Item& a, const Item& b) {
  if (a.size > b.size || a.size < b.size) return a.size > b.size;
  if (const auto order = ShapeKey(*a.workload.pod) <=> ShapeKey(*b.workload.pod); std::is_neq(order))
    return std::is_lt(order);
  return NameKey(a.workload) < NameKey(b.workload);
}

bool HasPodTerms(const kube::Pod& pod) {
  const kube::Constraints& constraints = *pod.constraints;
  return !pod.anti_affinity.empty() || !constraints.affinity.empty() || !constraints.preferred_affinity.empty() ||
         !constraints.preferred_anti_affinity.empty();
}

// The items are sorted, so those of one shape are neighbours. Labels count only where something may select by them.
void NumberShapes(const NodeModel& model, std::vector<Item>& items) {
  const bool labels_matter =
      std::ranges::any_of(items, [](const Item& item) { return HasPodTerms(*item.workload.pod); }) ||
      std::ranges::any_of(model.state.pods, [](const kube::Pod* pod) { return HasPodTerms(*pod); });
  for (size_t i = 1; i < items.size(); ++i) {
    const kube::Pod& a = *items[i - 1].workload.pod;
    const kube::Pod& b = *items[i].workload.pod;
    const bool by_labels = labels_matter || a.labels.contains(kube::kOsLabel);
    const bool alike =
        ShapeKey(a) == ShapeKey(b) && (!by_labels || (a.labels == b.labels && a.name_space == b.name_space));
    items[i].shape = items[i - 1].shape + (alike ? 0 : 1);
  }
}

}  // namespace

std::vector<Preference> Item::GivenUp() const {
  std::vector<Preference> list;
  for (size_t i = 0; i < preferences.size(); ++i) {
    if (given_up[i]) list.push_back(preferences[i]);
  }
  return list;
}

std::vector<Item> ItemsOf(const NodeModel& model, std::vector<Workload> workloads) {
  std::vector<Item> items(workloads.size());
  for (size_t i = 0; i < items.size(); ++i) {
    Item& item = items[i];
    item.workload = std::move(workloads[i]);
    item.demand = DemandOf(model, *item.workload.pod);
    item.needed = ResourceVector::NeededBy(model, item.demand);
    item.size = SizeOf(model, item.demand);
  }
  // Items are large, so their positions are sorted and each is moved once.
  std::vector<size_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](size_t a, size_t b) { return GoesBefore(items[a], items[b]); });
  std::vector<Item> sorted;
  sorted.reserve(items.size());
  for (const size_t index : order) sorted.push_back(std::move(items[index]));
  NumberShapes(model, sorted);
  return sorted;
}

}  // namespace estimator
