#pragma once

#include <cstddef>
#include <vector>

#include "topology/machine.h"

namespace estimator {

// The CPUs as the kubelet's CPU manager groups them. Each list is in order of id, and no unit is empty.
struct CpuLayout {
  struct Unit {
    topology::CpuSet cpus;
    size_t size = 0;
    std::vector<size_t> parts;  // For an outer unit, the inner ones that it overlaps; for an inner one, its cores.
  };

  explicit CpuLayout(const topology::Machine& machine);

  // NUMA nodes are the outer units when there are at least as many sockets; otherwise sockets are.
  bool numa_outside = false;
  std::vector<Unit> outer;
  std::vector<Unit> inner;
  std::vector<Unit> cores;
  std::vector<Unit> caches;
  size_t cpus = 0;

  const std::vector<Unit>& numa_nodes() const { return numa_outside ? outer : inner; }
  const std::vector<Unit>& sockets() const { return numa_outside ? inner : outer; }
  size_t threads_per_core() const { return cpus / cores.size(); }
};

}  // namespace estimator
