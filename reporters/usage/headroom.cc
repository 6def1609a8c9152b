#include "reporters/usage/headroom.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "cnr/layout.h"
#include "reporters/builtin/allocatable.h"

namespace reporters {
namespace {

// The time constant of a fall.
constexpr SmoothedHeadroom::Seconds kFall(10);
// Of a NUMA node. The target leaves more than this unclaimed, so a figure within its band still exists.
constexpr double kFallBand = 0.06;
// Wider, or each dip of a noisy load would cost two writes: one down, and one back up.
constexpr double kRiseBand = 0.12;

ResourcesByNuma WhatPodsMayHave(const snapshot::Snapshot& snapshot) {
  if (snapshot.kubelet) return AllocatableByNuma(snapshot, *snapshot.kubelet);
  if (snapshot.HasKubelet()) FailUnavailable("what pods hold is unknown until the kubelet has been read");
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
      total[id] += Load{.cpus = interval.IsPinned(*pod) ? 0 : load.cpus, .memory = load.memory};
  }
  return total;
}

// What one interval shows of one NUMA node.
struct NumaUse {
  const Interval& interval;
  const topology::NumaNode& node;
  const kube::ResourceList& for_pods;
  Load reclaimed;
};

// `target` is the part that all work together may use, from 0 to 1.
SmoothedHeadroom::Measurement MeasureCpus(const NumaUse& use, double target) {
  const topology::CpuSet pool = use.node.cpus & use.interval.shared_cpus();
  const auto all = static_cast<double>(use.node.cpus.size());
  const auto shared = static_cast<double>(pool.size());
  const double pinned = all - shared;
  const double for_pods = static_cast<double>(use.for_pods.at(kube::kCpu).MilliValue()) / 1000;
  const double other_work = std::max(use.interval.Busy(pool) - use.reclaimed.cpus, 0.0);
  return {.unused = (target * shared) - other_work, .ceiling = std::max(for_pods - pinned, 0.0), .capacity = all};
}

SmoothedHeadroom::Measurement MeasureMemory(const NumaUse& use, double target) {
  const auto& sampled = use.interval.after.memory;
  const NumaMemory memory = sampled.contains(use.node.id) ? sampled.at(use.node.id) : NumaMemory();
  const auto total = static_cast<double>(memory.total);
  const auto other_work = static_cast<double>(std::max<topology::Bytes>(memory.used - use.reclaimed.memory, 0));
  return {.unused = (target * total) - other_work,
          .ceiling = static_cast<double>(use.for_pods.at(kube::kMemory).Value()),
          .capacity = total};
}

// Rounded down to 10 millicores and to 1 MiB. Katalyst takes its CPU figure as a whole number of millicores.
kube::ResourceList ReclaimedAmounts(const SmoothedHeadroom& cpus, const SmoothedHeadroom& bytes) {
  constexpr int64_t kMebibyte = int64_t{1} << 20U;
  kube::ResourceList amounts;
  amounts[kube::kReclaimedCpu] = kube::Quantity::Count(static_cast<int64_t>(cpus.published() * 100) * 10);
  amounts[kube::kReclaimedMemory] =
      kube::Quantity::Bytes(static_cast<int64_t>(bytes.published()) / kMebibyte * kMebibyte);
  return amounts;
}

}  // namespace

bool SmoothedHeadroom::Add(const Measurement& measurement, Seconds elapsed) {
  const double measured = std::clamp(measurement.unused, 0.0, measurement.ceiling);
  if (!smoothed_) {
    smoothed_ = measured;
    return true;
  }
  const Seconds time_constant = measured < *smoothed_ ? kFall : rise_;
  const double still_to_go = (*smoothed_ - measured) * std::exp(-elapsed / time_constant);
  smoothed_ = std::min(measured + still_to_go, measurement.ceiling);
  const double change = *smoothed_ - published_;
  return published_ > measurement.ceiling || change < -kFallBand * measurement.capacity ||
         change > kRiseBand * measurement.capacity;
}

cnr::Report Headroom::Update(const Interval& interval) {
  const topology::Machine& machine = *interval.snapshot.machine;
  const ResourcesByNuma allocatable = WhatPodsMayHave(interval.snapshot);
  LoadByNuma reclaimed = ReclaimedLoad(interval);
  const double target = static_cast<double>(settings_.target_percent) / 100;
  const SmoothedHeadroom::Seconds elapsed = interval.after.at - interval.before.at;
  const SmoothedHeadroom unmeasured(settings_.rise);
  bool out_of_date = false;
  for (const topology::NumaNode& node : machine.numa_nodes) {
    const NumaUse use{
        .interval = interval, .node = node, .for_pods = allocatable.at(node.id), .reclaimed = reclaimed[node.id]};
    OfNumaNode& figures =
        figures_.try_emplace(node.id, OfNumaNode{.cpus = unmeasured, .bytes = unmeasured}).first->second;
    out_of_date |= figures.cpus.Add(MeasureCpus(use, target), elapsed);
    out_of_date |= figures.bytes.Add(MeasureMemory(use, target), elapsed);
  }
  cnr::Report report;
  for (const topology::NumaNode& node : machine.numa_nodes) {
    OfNumaNode& figures = figures_.at(node.id);
    // One write brings all of them up to date.
    if (out_of_date) {
      figures.cpus.Publish();
      figures.bytes.Publish();
    }
    cnr::Resources& resources = cnr::NumaZone(report.zones, machine, node).resources;
    resources.capacity = ReclaimedAmounts(figures.cpus, figures.bytes);
    resources.allocatable = resources.capacity;
    cnr::AddTo(report.resources, resources);
  }
  return report;
}

}  // namespace reporters
