#pragma once

#include "base/format/fwd.h"
#include "topology/machine.h"

namespace snapshot {

// What decides admission: CPUs, memory, distances and where devices sit.
Json ToJson(const topology::Machine& machine);

// Fails unless each CPU is in exactly one socket, one core and one NUMA node.
topology::Machine ReadMachine(JsonView json);

// From "0-3,8", or a lone number.
topology::CpuSet ReadCpus(JsonView json);
topology::NumaSet ReadNumaNodes(JsonView json);
// A quantity of memory.
topology::Bytes ReadSize(JsonView json);
// Pages by size, {2Mi: 512}, of one NUMA node with that much memory.
std::map<topology::Bytes, int64_t> ReadHugepages(JsonView json, topology::Bytes memory);

}  // namespace snapshot
