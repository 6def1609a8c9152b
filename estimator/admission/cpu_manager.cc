#include "estimator/admission/cpu_manager.h"

#include <fmt/core.h>

#include <algorithm>

#include "estimator/admission/cpu_packing.h"

namespace estimator {

using topology::CpuSet;

int64_t CpuManager::Available(size_t node) const {
  const CpuSet& cpus = managers_.numa_cpus[node];
  return static_cast<int64_t>(stock_.cpus.CountCommon(cpus) + reusable_.CountCommon(cpus));
}

void CpuManager::AddHints(const ContainerRequest& ask, Effort& effort, std::vector<Hints>& hints) const {
  if (ask.cpus == 0) return;
  Hints& ours = hints.emplace_back();
  ours.needs.push_back({.amount = static_cast<int64_t>(ask.cpus)});
  std::vector<Supply>& supply = ours.needs.front().supply;
  supply.reserve(managers_.nodes());
  // The preferred width is judged on all CPUs, reserved and busy ones too.
  for (size_t node = 0; node < managers_.nodes(); ++node) {
    if (managers_.numa_cpus[node].empty()) continue;
    ours.open |= Bit(node);
    supply.push_back({Bit(node), std::ssize(managers_.numa_cpus[node])});
  }
  ours.preferred_width = Width(NarrowestCovering(ours.open, 0, ours.needs, effort));
  for (Supply& lot : supply) lot.amount = Available(Lowest(lot.nodes));
  for (size_t node = 0; node < managers_.nodes() && !reusable_.empty(); ++node) {
    if (reusable_.CountCommon(managers_.numa_cpus[node]) > 0) ours.needs.push_back({1, {{Bit(node), 1}}});
  }
}

CpuSet CpuManager::Pick(const CpuSet& candidates, size_t count, Effort& effort) const {
  if (!managers_.distribute_across_numa) return PackCpus(managers_.layout, candidates, count, managers_.align_by_cache);
  const size_t chunk = managers_.full_cores_only ? managers_.layout.threads_per_core() : 1;
  return DistributeCpus(managers_.layout, candidates, count, chunk, effort);
}

std::optional<Rejection> CpuManager::Allocate(const ContainerRequest& ask, Mask mask, Effort& effort, CpuSet& granted) {
  if (ask.cpus == 0) return std::nullopt;
  if (managers_.full_cores_only) {
    const size_t threads = managers_.layout.threads_per_core();
    const size_t physical = stock_.cpus.size() - stock_.cpus.CountCommon(managers_.reserved_cores);
    if (ask.cpus % threads != 0) {
      return Rejection{
          "SMTAlignmentError",
          fmt::format("SMT Alignment Error: requested {} cpus not multiple cpus per core = {}", ask.cpus, threads)};
    }
    if (ask.cpus > physical) {
      return Rejection{"SMTAlignmentError",
                       fmt::format("SMT Alignment Error: not enough free physical CPUs: available physical CPUs = {}, "
                                   "requested CPUs = {}, CPUs per core = {}",
                                   physical, ask.cpus, threads)};
    }
  }
  const CpuSet candidates = stock_.cpus | reusable_;
  CpuSet aligned;
  for (Mask rest = mask; rest != 0; rest &= rest - 1) aligned |= managers_.numa_cpus[Lowest(rest)];
  aligned &= candidates;
  const size_t inside = std::min(ask.cpus, aligned.size());
  if (candidates.size() < ask.cpus) {
    return AllocationFailure(fmt::format("not enough cpus available to satisfy request: requested={}, available={}",
                                         ask.cpus - inside, candidates.size() - inside));
  }
  granted = Pick(aligned, inside, effort);
  if (granted.size() == inside && inside < ask.cpus) granted |= Pick(candidates - granted, ask.cpus - inside, effort);
  if (granted.size() != ask.cpus) return AllocationFailure("accounting error, not enough CPUs allocated");
  stock_.cpus -= granted;
  held_.cpus |= granted;
  if (ask.is_init) {
    reusable_ |= granted;
  } else {
    reusable_ -= granted;
  }
  return std::nullopt;
}

}  // namespace estimator
