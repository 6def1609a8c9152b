#include "estimator/templates/shape.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "estimator/admission/masks.h"

namespace estimator {
namespace {

using topology::L3Cache;
using topology::Machine;
using topology::NumaId;
using topology::NumaNode;

// What firmware commonly says. Only their order matters, and only to prefer-closest-numa-nodes.
unsigned Distance(const Shape& shape, int64_t from, int64_t to) {
  if (from == to) return 10;
  return from / shape.numa_per_socket == to / shape.numa_per_socket ? 12 : 32;
}

// Cores come in order, so each goes to the last group or starts the next.
template <typename Groups>
void AddCore(Groups& groups, int64_t id, const topology::CpuSet& core) {
  if (id == std::ssize(groups)) groups.push_back({static_cast<decltype(Groups::value_type::id)>(id)});
  groups.back().cpus |= core;
}

bool SameCpus(const Machine& a, const Machine& b) {
  const auto same_node = [](const NumaNode& x, const NumaNode& y) { return x.id == y.id && x.cpus == y.cpus; };
  return a.sockets == b.sockets && a.cores == b.cores && std::ranges::equal(a.numa_nodes, b.numa_nodes, same_node) &&
         (a.l3_groups.empty() || std::ranges::equal(a.l3_groups, b.l3_groups, {}, &L3Cache::cpus, &L3Cache::cpus));
}

// Empty if a machine can have that shape.
Problem FaultOf(const Shape& shape) {
  const auto counts = {shape.sockets, shape.numa_per_socket, shape.cores_per_numa, shape.threads, shape.l3_per_numa};
  if (std::min(counts) < 1 || std::max(counts) > kMaxShapeCpus)
    return {.cause = fmt::format("each count must be from 1 to {}", kMaxShapeCpus)};
  const int64_t nodes = shape.sockets * shape.numa_per_socket;
  if (nodes * shape.cores_per_numa * shape.threads > kMaxShapeCpus || nodes > int64_t{kMaxNumaNodes})
    return {.cause = fmt::format("the limit is {} CPUs and {} NUMA nodes", kMaxShapeCpus, kMaxNumaNodes)};
  if (shape.cores_per_numa % shape.l3_per_numa != 0)
    return {.cause = "a NUMA node's cores must divide evenly among its L3 caches"};
  return {};
}

}  // namespace

Machine MachineOf(const Shape& shape) {
  if (Problem fault = FaultOf(shape); !fault.empty()) Fail(std::move(fault));
  const int64_t nodes = shape.sockets * shape.numa_per_socket;
  const int64_t cores = nodes * shape.cores_per_numa;
  Machine machine;
  for (int64_t core = 0; core < cores; ++core) {
    topology::CpuSet& cpus = machine.cores.emplace_back();
    for (int64_t thread = 0; thread < shape.threads; ++thread)
      cpus.InsertNumber(shape.adjacent_threads ? (core * shape.threads) + thread : (thread * cores) + core);
    AddCore(machine.sockets, core / (cores / shape.sockets), cpus);
    AddCore(machine.numa_nodes, core / shape.cores_per_numa, cpus);
    AddCore(machine.l3_groups, core * shape.l3_per_numa / shape.cores_per_numa, cpus);
  }
  for (NumaNode& node : machine.numa_nodes) {
    for (unsigned other = 0; other < nodes; ++other)
      node.distances[NumaId{other}] = Distance(shape, Number(node.id), other);
  }
  return machine;
}

std::optional<Shape> ShapeOf(const Machine& machine) {
  const int64_t nodes = std::ssize(machine.numa_nodes);
  const Shape shape{.sockets = std::ssize(machine.sockets),
                    .numa_per_socket = nodes / std::ssize(machine.sockets),
                    .cores_per_numa = std::ssize(machine.cores) / nodes,
                    .threads = std::ssize(machine.cores.front()),
                    .l3_per_numa = std::max<int64_t>(std::ssize(machine.l3_groups) / nodes, 1),
                    .adjacent_threads = machine.cores.front().Contains(topology::CpuId{1}) && machine.cores.size() > 1};
  if (!FaultOf(shape).empty() || !SameCpus(machine, MachineOf(shape))) return std::nullopt;
  return shape;
}

void FitCores(int64_t cpus, Shape& shape) {
  const int64_t step = shape.sockets * shape.numa_per_socket * shape.threads;
  if (cpus < 1 || cpus % step != 0) {
    Fail("{} CPUs do not divide into {} NUMA nodes with {} threads a core", cpus, shape.sockets * shape.numa_per_socket,
         shape.threads);
  }
  shape.cores_per_numa = cpus / step;
}

void SpreadMemory(topology::Bytes memory, Machine& machine) {
  constexpr topology::Bytes kPage = 4096;
  const topology::Bytes share = memory / std::ssize(machine.numa_nodes) / kPage * kPage;
  for (NumaNode& node : machine.numa_nodes) node.memory = share;
  machine.numa_nodes.front().memory += memory - machine.Memory();
}

void SpreadHugepages(topology::Bytes page_size, int64_t pages, Machine& machine) {
  int64_t nodes = std::ranges::count_if(machine.numa_nodes, &NumaNode::memory);
  for (NumaNode& node : machine.numa_nodes) {
    node.hugepages[page_size] = 0;
    if (node.memory == 0) continue;
    const int64_t share = (pages + nodes - 1) / nodes;
    node.hugepages[page_size] = share;
    pages -= share;
    --nodes;
  }
}

}  // namespace estimator
