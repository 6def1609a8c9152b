#include "reporters/usage/headroom.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "cnr/layout.h"
#include "reporters/builtin/allocatable.h"

namespace reporters {
namespace {

constexpr double kFallSeconds = 10;
// Of a NUMA node. The target leaves more than this unclaimed, so a figure within its band still exists.
constexpr double kFallBand = 0.06;
// Wider, or each dip of a noisy load would cost two writes: one down, and one back up.
constexpr double kRiseBand = 0.12;

ResourcesByNuma WhatPodsMayHave(const snapshot::Snapshot& snapshot) {
  if (snapshot.kubelet) return AllocatableByNuma(snapshot, *snapshot.kubelet);
  if (snapshot.HasKubelet()) Fail("what pods hold is unknown until the kubelet has been read");
  ResourcesByNuma all;
  for (const topology::NumaNode& node : snapshot.machine->numa_nodes) {
    all[node.id] = {{kube::kCpu, kube::Quantity::Count(std::ssize(node.cpus))},
                    {kube::kMemory, kube::Quantity::Bytes(node.OrdinaryMemory())}};
  }
  return all;
}

// Of the shared CPUs, and of memory. A reclaimed pod that was not measured counts as other work.
LoadByNuma ReclaimedLoad(const Interval& interval) {
  LoadByNuma total;
  for (const auto& pod : interval.snapshot.pods) {
    if (pod->qos_level != cnr::kReclaimedLevel) continue;
    for (const auto& [id, load] : interval.LoadOf(*pod).value_or(LoadByNuma()))
      total[id] += {interval.IsPinned(*pod) ? 0 : load.cpus, load.memory};
  }
  return total;
}

}  // namespace

bool Headroom::Follow(std::optional<Figure>& figure, double measured, double ceiling, double size,
                      double seconds) const {
  measured = std::clamp(measured, 0.0, ceiling);
  if (!figure) {
    figure = {measured};
    return true;
  }
  const double constant = measured < figure->smoothed ? kFallSeconds : static_cast<double>(settings_.rise.count());
  figure->smoothed = std::min(measured + ((figure->smoothed - measured) * std::exp(-seconds / constant)), ceiling);
  const double change = figure->smoothed - figure->published;
  return figure->published > ceiling || change < -kFallBand * size || change > kRiseBand * size;
}

cnr::Report Headroom::Update(const Interval& interval) {
  const topology::Machine& machine = *interval.snapshot.machine;
  const ResourcesByNuma allocatable = WhatPodsMayHave(interval.snapshot);
  LoadByNuma reclaimed = ReclaimedLoad(interval);
  const double target = static_cast<double>(settings_.target_percent) / 100;
  const double seconds = std::chrono::duration<double>(interval.after.at - interval.before.at).count();
  bool moved = false;
  for (const topology::NumaNode& node : machine.numa_nodes) {
    auto& [cpus, bytes] = figures_[node.id];
    const topology::CpuSet pool = node.cpus & interval.shared_cpus();
    const auto pool_size = static_cast<double>(pool.size());
    const double for_pods = static_cast<double>(allocatable.at(node.id).at(kube::kCpu).MilliValue()) / 1000;
    const double unpinned = std::max(for_pods - (static_cast<double>(node.cpus.size()) - pool_size), 0.0);
    const double other_cpus = std::max(interval.Busy(pool) - reclaimed[node.id].cpus, 0.0);
    moved = Follow(cpus, (target * pool_size) - other_cpus, unpinned, static_cast<double>(node.cpus.size()), seconds) ||
            moved;
    const NumaMemory memory =
        interval.after.memory.contains(node.id) ? interval.after.memory.at(node.id) : NumaMemory();
    const auto total = static_cast<double>(memory.total);
    const auto other_bytes = static_cast<double>(std::max<topology::Bytes>(memory.used - reclaimed[node.id].memory, 0));
    moved = Follow(bytes, (target * total) - other_bytes,
                   static_cast<double>(allocatable.at(node.id).at(kube::kMemory).Value()), total, seconds) ||
            moved;
  }
  cnr::Report report;
  for (const topology::NumaNode& node : machine.numa_nodes) {
    auto& [cpus, bytes] = figures_[node.id];
    // One write brings all of them up to date.
    if (moved) std::tie(cpus->published, bytes->published) = std::pair(cpus->smoothed, bytes->smoothed);
    const kube::ResourceList amounts = {
        {kube::kReclaimedCpu, kube::Quantity::Count(static_cast<int64_t>(cpus->published * 100) * 10)},
        {kube::kReclaimedMemory, kube::Quantity::Bytes(static_cast<int64_t>(bytes->published) >> 20U << 20U)}};
    cnr::AddTo(report.resources, cnr::NumaZone(report.zones, machine, node).resources = {amounts, amounts});
  }
  return report;
}

}  // namespace reporters
