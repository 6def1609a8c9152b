#pragma once

#include <cstddef>
#include <vector>

#include "topology/machine.h"

namespace estimator {

// The CPUs as the kubelet's CPU manager groups them. Mirrors CPUTopology and Discover in
// pkg/kubelet/cm/cpumanager/topology/topology.go. Each list is in order of id, and no unit is empty, so a position here
// is no bit of a Mask: NUMA nodes without CPUs are left out.
struct CpuLayout {
  // A socket, NUMA node, cache or core.
  struct Unit {
    topology::CpuSet cpus;
    size_t size = 0;
    std::vector<size_t> parts;  // For an outer unit, the inner ones that it overlaps; for an inner one, its cores.
  };

  explicit CpuLayout(const topology::Machine& machine);

  // NUMA nodes are the outer units when there are at least as many sockets; otherwise sockets are. Mirrors the choice
  // between numaFirst and socketsFirst in newCPUAccumulator in pkg/kubelet/cm/cpumanager/cpu_assignment.go.
  bool numa_outside = false;
  std::vector<Unit> outer;
  std::vector<Unit> inner;
  std::vector<Unit> cores;
  std::vector<Unit> caches;
  size_t cpus = 0;

  const std::vector<Unit>& numa_nodes() const { return numa_outside ? outer : inner; }
  const std::vector<Unit>& sockets() const { return numa_outside ? inner : outer; }
  // The kubelet's CPUsPerCore, CPUsPerSocket and CPUsPerUncore: averages, rounded down, even where the units differ.
  size_t threads_per_core() const { return cpus / cores.size(); }
  size_t cpus_per_socket() const { return cpus / sockets().size(); }
  size_t cpus_per_cache() const { return cpus / caches.size(); }
};

}  // namespace estimator
