#include "estimator/packing/item.h"

#include <algorithm>
#include <numeric>

#include "estimator/fit/fit.h"

namespace estimator {
namespace {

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
  if (const auto order = ShapeKey(a.pod()) <=> ShapeKey(b.pod()); std::is_neq(order)) return std::is_lt(order);
  return NameKey(a.workload) < NameKey(b.workload);
}

// The kubelet reads one of a pod's labels.
bool AreAlike(const kube::Pod& a, const kube::Pod& b) {
  const bool by_labels = a.labels.contains(kube::kOsLabel) || b.labels.contains(kube::kOsLabel);
  return ShapeKey(a) == ShapeKey(b) && (!by_labels || a.labels == b.labels);
}

}  // namespace

std::vector<Preference> Item::GivenUp() const {
  std::vector<Preference> list;
  for (size_t i = 0; i < preferences.size(); ++i) {
    if (given_up[i]) list.push_back(preferences[i]);
  }
  return list;
}

std::vector<size_t> Item::Honoured() const {
  std::vector<size_t> positions;
  for (size_t i = 0; i < preferences.size(); ++i) {
    const kube::PodTerm* const term = TermOfPreference(i);
    if (!given_up[i] && term != nullptr && term->topology_key == kube::kHostnameLabel) positions.push_back(i);
  }
  return positions;
}

const kube::PodTerm* Item::TermOfPreference(size_t position) const {
  return PodTermOf(*pod().constraints, preferences[position]);
}

std::vector<Item> InOrder(std::vector<Item> items) {
  // Items are large, so their positions are sorted and each is moved once.
  std::vector<size_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](size_t a, size_t b) { return GoesBefore(items[a], items[b]); });
  std::vector<Item> sorted;
  sorted.reserve(items.size());
  for (const size_t index : order) {
    Item& item = items[index];
    if (!sorted.empty()) item.shape = sorted.back().shape + (AreAlike(sorted.back().pod(), item.pod()) ? 0 : 1);
    sorted.push_back(std::move(item));
  }
  return sorted;
}

std::vector<Item> ItemsOf(std::vector<Workload> workloads) {
  std::vector<Item> items;
  items.reserve(workloads.size());
  for (Workload& workload : workloads) items.push_back({.workload = std::move(workload)});
  return InOrder(std::move(items));
}

Fitting FittingOf(const NodeModel& model, const std::shared_ptr<const kube::Pod>& pod) {
  Fitting fitting{.pod = PodOnNode(model, pod)};
  fitting.demand = DemandOf(model, *fitting.pod);
  fitting.needed = ResourceVector::NeededBy(model, fitting.demand);
  return fitting;
}

Share ShareOf(const NodeModel& model, const Demand& demand) {
  Share share;
  for (size_t i = 0; i < model.resources.size(); ++i) {
    const int64_t allocatable = model.resources[i].allocatable;
    if (allocatable <= 0) continue;
    const double part = static_cast<double>(demand.requests[i]) / static_cast<double>(allocatable);
    share.largest = std::max(share.largest, part);
    if (i != kPodCountResource) share.sum += part;
  }
  return share;
}

}  // namespace estimator
