// Machines that are regular enough to be given in a few numbers.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "base/format/fwd.h"
#include "topology/machine.h"

namespace estimator {

struct Shape {
  int64_t sockets = 1;
  int64_t numa_per_socket = 1;
  int64_t cores_per_numa = 1;
  int64_t threads = 1;
  int64_t l3_per_numa = 1;
  bool adjacent_threads = false;  // A core's CPUs are 0 and 1. Otherwise all first threads come first, as on x86.
};

// With no memory yet. Fails past 8,192 CPUs or 64 NUMA nodes.
topology::Machine MachineOf(const Shape& shape);

// Sets the cores so that the machine has that many CPUs, or fails.
void FitCores(int64_t cpus, Shape& shape);

// Each divides a whole machine's amount among its NUMA nodes. The lowest get what is left over.
void SpreadMemory(topology::Bytes memory, topology::Machine& machine);
void SpreadHugepages(topology::Bytes page_size, int64_t pages, topology::Machine& machine);

// The `machine` of a template: a shape where one describes it exactly, and else every CPU, as in a snapshot.
Json ShortJson(topology::Machine machine);
topology::Machine ReadShortMachine(JsonView json);

}  // namespace estimator
