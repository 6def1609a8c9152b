// Machines that are regular enough to be given in a few numbers.
#pragma once

#include <cstdint>
#include <optional>

#include "topology/machine.h"

namespace estimator {

inline constexpr int64_t kMaxShapeCpus = 8192;

struct Shape {
  int64_t sockets = 1;
  int64_t numa_per_socket = 1;
  int64_t cores_per_numa = 1;
  int64_t threads = 1;
  int64_t l3_per_numa = 1;
  bool adjacent_threads = false;  // A core's CPUs are 0 and 1. Otherwise all first threads come first, as on x86.
};

// With no memory yet. Each id is a position in its list. Fails past 8,192 CPUs or 64 NUMA nodes.
topology::Machine MachineOf(const Shape& shape);

// The shape that gives just this machine's CPUs, with their ids, if there is one.
std::optional<Shape> ShapeOf(const topology::Machine& machine);

// Sets the cores so that the machine has that many CPUs, or fails.
void FitCores(int64_t cpus, Shape& shape);

// Each divides a whole machine's amount among its NUMA nodes. The lowest get what is left over.
void SpreadMemory(topology::Bytes memory, topology::Machine& machine);
void SpreadHugepages(topology::Bytes page_size, int64_t pages, topology::Machine& machine);

}  // namespace estimator
