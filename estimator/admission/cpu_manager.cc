#include "estimator/admission/cpu_manager.h"

#include <fmt/core.h>

#include <algorithm>

#include "estimator/admission/cpu_distribution.h"
#include "estimator/admission/pod_pool.h"

namespace estimator {

using topology::CpuSet;

int64_t CpuManager::Available(size_t node) const {
  const CpuSet& cpus = managers_.numa_cpus[node];
  return static_cast<int64_t>(free_.cpus.CountCommon(cpus) + (reusable_.empty() ? 0 : reusable_.CountCommon(cpus)));
}

void CpuManager::AddHints(const ContainerRequest& request, Effort& effort, std::vector<Hints>& hints) const {
  if (request.cpus == 0) return;
  Hints& ours = hints.emplace_back();

  // The preferred width is judged on all CPUs, reserved and busy ones too.
  ours.needs.push_back({.amount = static_cast<int64_t>(request.cpus), .supply = managers_.installed_cpus});
  std::vector<Supply>& supply = ours.needs.front().supply;
  for (const Supply& on_node : supply) ours.open |= on_node.nodes;
  ours.preferred_width = Width(NarrowestCovering(ours.open, 0, ours.needs, effort));
  const int nodes_per_socket = Width(ours.open) / static_cast<int>(managers_.sockets.size());
  if (managers_.cpu_options.by_socket && nodes_per_socket > 0) {
    ours.sockets = managers_.sockets;
    ours.preferred_sockets = (ours.preferred_width + nodes_per_socket - 1) / nodes_per_socket;
  }

  // What is accepted is judged on the available ones, and must include every reusable one.
  for (Supply& on_node : supply) on_node.amount = Available(Lowest(on_node.nodes));
  if (reusable_.empty()) return;
  for (const size_t node : NodesIn(ours.open)) {
    if (reusable_.Overlaps(managers_.numa_cpus[node])) ours.needs.push_back(NeedOneOf(Bit(node)));
  }
}

std::optional<Rejection> CpuManager::Allocate(const ContainerRequest& container, Mask mask, Effort& effort,
                                              CpuSet& given) {
  if (container.cpus == 0) return std::nullopt;
  if (auto rejection = CheckFullCores(container.cpus)) return rejection;
  if (auto rejection = Choose(container.cpus, mask, effort, given)) return rejection;
  free_.cpus -= given;
  held_.cpus |= given;
  // Mirrors updateCPUsToReuse.
  if (container.is_init) {
    reusable_ |= given;
  } else {
    reusable_ -= given;
  }
  return std::nullopt;
}

std::optional<Rejection> CpuManager::AllocatePool(const PodRequest& pod, Mask mask, Effort& effort,
                                                  std::span<ContainerAllocation> given) {
  if (pod.pool->cpus == 0) return std::nullopt;
  if (auto rejection = NoCpusToShare(pod)) return rejection;
  CpuSet left;
  if (auto rejection = Allocate(*pod.pool, mask, effort, left)) return rejection;
  for (size_t i = 0; i < given.size(); ++i) {
    const ContainerRequest& container = pod.containers[i];
    given[i].shares_pool = container.cpus == 0;
    if (given[i].shares_pool) {
      given[i].cpus = left;  // That is final for an init container only.
      continue;
    }
    if (container.cpus <= left.size()) given[i].cpus = Take(left, container.cpus, effort);
    if (given[i].cpus.size() != container.cpus) return AllocationFailure("accounting error, not enough CPUs allocated");
    if (!container.is_init) left -= given[i].cpus;
  }
  for (size_t i = 0; i < given.size(); ++i) {
    if (given[i].shares_pool && !pod.containers[i].is_init) given[i].cpus = left;
  }
  return std::nullopt;
}

// Mirrors the two checks that Allocate makes under full-pcpus-only. Reusable CPUs do not count in the second.
std::optional<Rejection> CpuManager::CheckFullCores(size_t count) const {
  if (!managers_.cpu_options.full_cores_only) return std::nullopt;
  const size_t threads = managers_.layout->threads_per_core();
  if (count % threads != 0) {
    return Rejection{.reason = kSmtAlignmentError,
                     .message = fmt::format("SMT Alignment Error: requested {} cpus not multiple cpus per core = {}",
                                            count, threads)};
  }
  // Mirrors GetAvailablePhysicalCPUs.
  const size_t physical = free_.cpus.size() - free_.cpus.CountCommon(managers_.reserved_cores);
  if (count <= physical) return std::nullopt;
  return Rejection{.reason = kSmtAlignmentError,
                   .message = fmt::format("SMT Alignment Error: not enough free physical CPUs: available physical CPUs "
                                          "= {}, requested CPUs = {}, CPUs per core = {}",
                                          physical, count, threads)};
}

// Mirrors getAlignedCPUs.
CpuSet CpuManager::CpusAlignedTo(Mask mask) const {
  CpuSet of_nodes;
  for (const size_t node : NodesIn(mask)) of_nodes |= managers_.numa_cpus[node];
  if (!managers_.cpu_options.by_socket) return of_nodes;
  CpuSet of_sockets;
  for (const CpuLayout::Unit& socket : managers_.layout->sockets()) {
    if (socket.cpus.Overlaps(of_nodes)) of_sockets |= socket.cpus;
  }
  return of_sockets;
}

// Mirrors allocateCPUs.
std::optional<Rejection> CpuManager::Choose(size_t count, Mask mask, Effort& effort, CpuSet& chosen) const {
  const CpuSet candidates = free_.cpus | reusable_;
  const CpuSet aligned = CpusAlignedTo(mask) & candidates;
  const size_t inside = std::min(count, aligned.size());
  const size_t outside = count - inside;
  if (candidates.size() < count) {
    // The kubelet notices only after it has taken the aligned ones, so its message leaves those out.
    return AllocationFailure(fmt::format("not enough cpus available to satisfy request: requested={}, available={}",
                                         outside, candidates.size() - inside));
  }
  chosen = Take(aligned, inside, effort);
  if (chosen.size() == inside && outside > 0) chosen |= Take(candidates - chosen, outside, effort);
  if (chosen.size() != count) return AllocationFailure("accounting error, not enough CPUs allocated");
  return std::nullopt;
}

CpuSet CpuManager::Take(const CpuSet& candidates, size_t count, Effort& effort) const {
  return TakeByTopology(*managers_.layout, candidates, count, managers_.cpu_options, effort);
}

}  // namespace estimator
