#include "estimator/templates/shape.h"

#include <algorithm>

#include "base/error.h"
#include "base/format/json.h"
#include "estimator/admission/masks.h"
#include "kube/objects/quantity.h"
#include "snapshot/format/machine_json.h"

namespace estimator {
namespace {

using topology::L3Cache;
using topology::Machine;
using topology::NumaId;
using topology::NumaNode;

constexpr int64_t kMaxCpus = 8192;

// What firmware commonly says. Only their order matters, and only to prefer-closest-numa-nodes.
unsigned Distance(const Shape& shape, int64_t from, int64_t to) {
  if (from == to) return 10;
  return from / shape.numa_per_socket == to / shape.numa_per_socket ? 12 : 32;
}

template <typename Groups>
void AddTo(Groups& groups, int64_t id, const topology::CpuSet& core) {
  if (id == std::ssize(groups)) groups.push_back({static_cast<decltype(Groups::value_type::id)>(id)});
  groups.back().cpus |= core;
}

bool SameCpus(const Machine& a, const Machine& b) {
  const auto same_node = [](const NumaNode& x, const NumaNode& y) { return x.id == y.id && x.cpus == y.cpus; };
  return a.sockets == b.sockets && a.cores == b.cores && std::ranges::equal(a.numa_nodes, b.numa_nodes, same_node) &&
         (a.l3_groups.empty() || std::ranges::equal(a.l3_groups, b.l3_groups, {}, &L3Cache::cpus, &L3Cache::cpus));
}

std::optional<Shape> ShapeOf(const Machine& machine) {
  const int64_t nodes = std::ssize(machine.numa_nodes);
  const Shape shape{.sockets = std::ssize(machine.sockets),
                    .numa_per_socket = nodes / std::ssize(machine.sockets),
                    .cores_per_numa = std::ssize(machine.cores) / nodes,
                    .threads = std::ssize(machine.cores.front()),
                    .l3_per_numa = std::max<int64_t>(std::ssize(machine.l3_groups) / nodes, 1),
                    .adjacent_threads = machine.cores.front().Contains(topology::CpuId{1}) && machine.cores.size() > 1};
  try {
    return SameCpus(machine, MachineOf(shape)) ? std::optional(shape) : std::nullopt;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

// One value where all nodes have the same, and else a list.
template <typename Convert>
Json PerNuma(const Machine& machine, const Convert& convert) {
  Json first = convert(machine.numa_nodes.front());
  const bool same = std::ranges::all_of(machine.numa_nodes, [&](const auto& node) { return convert(node) == first; });
  return same ? first : Json::ArrayOf(machine.numa_nodes, convert);
}

std::vector<JsonView> ReadPerNuma(JsonView json, size_t nodes) {
  std::vector<JsonView> values = json.IsArray() ? json.Items() : std::vector(nodes, json);
  if (values.size() != nodes) json.Reject(fmt::format("needs one entry for each of the {} NUMA nodes", nodes));
  return values;
}

Json HugepagesJson(const NumaNode& node) {
  Json json = Json::Object();
  for (const auto& [size, pages] : node.hugepages) {
    if (pages > 0) json.Add(kube::Quantity::Bytes(size).ToString(), pages);
  }
  return json;
}

Json DistancesJson(const NumaNode& node) {
  return Json::ArrayOf(node.distances, [](const auto& entry) { return entry.second; });
}

void ReadDistances(JsonView json, Machine& machine) {
  const size_t nodes = machine.numa_nodes.size();
  const std::vector<JsonView> rows = ReadPerNuma(json, nodes);
  for (NumaNode& node : machine.numa_nodes) {
    const std::vector<JsonView> row = ReadPerNuma(rows[Number(node.id)], nodes);
    for (auto& [other, distance] : node.distances) distance = static_cast<unsigned>(row[Number(other)].Between(0, 255));
  }
}

}  // namespace

Machine MachineOf(const Shape& shape) {
  const auto counts = {shape.sockets, shape.numa_per_socket, shape.cores_per_numa, shape.threads, shape.l3_per_numa};
  if (std::min(counts) < 1 || std::max(counts) > kMaxCpus) Fail("each count must be from 1 to {}", kMaxCpus);
  const int64_t nodes = shape.sockets * shape.numa_per_socket;
  const int64_t cores = nodes * shape.cores_per_numa;
  if (cores * shape.threads > kMaxCpus || nodes > int64_t{kMaxNumaNodes})
    Fail("the limit is {} CPUs and {} NUMA nodes", kMaxCpus, kMaxNumaNodes);
  if (shape.cores_per_numa % shape.l3_per_numa != 0) Fail("a NUMA node's cores must divide evenly among its L3 caches");
  Machine machine;
  for (int64_t core = 0; core < cores; ++core) {
    topology::CpuSet& cpus = machine.cores.emplace_back();
    for (int64_t thread = 0; thread < shape.threads; ++thread)
      cpus.InsertNumber(shape.adjacent_threads ? (core * shape.threads) + thread : (thread * cores) + core);
    AddTo(machine.sockets, core / (cores / shape.sockets), cpus);
    AddTo(machine.numa_nodes, core / shape.cores_per_numa, cpus);
    AddTo(machine.l3_groups, core * shape.l3_per_numa / shape.cores_per_numa, cpus);
  }
  for (NumaNode& node : machine.numa_nodes) {
    for (unsigned other = 0; other < nodes; ++other)
      node.distances[NumaId{other}] = Distance(shape, Number(node.id), other);
  }
  return machine;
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
    int64_t& share = node.hugepages[page_size] = 0;
    if (node.memory == 0) continue;
    share = (pages + nodes - 1) / nodes;
    pages -= share;
    --nodes;
  }
}

Json ShortJson(Machine machine) {
  machine.devices.clear();
  const std::optional<Shape> shape = ShapeOf(machine);
  if (!shape) return snapshot::ToJson(machine);
  const bool usual_distances = machine.numa_nodes.front().distances.empty() ||
                               std::ranges::equal(machine.numa_nodes, MachineOf(*shape).numa_nodes, {},
                                                  &NumaNode::distances, &NumaNode::distances);
  return Json::Object()
      .Add("sockets", shape->sockets)
      .Add("numaPerSocket", shape->numa_per_socket)
      .Add("coresPerNuma", shape->cores_per_numa)
      .Add("threads", shape->threads)
      .AddIfAny("adjacentThreads", shape->adjacent_threads ? Json(true) : Json())
      .AddIfAny("l3PerNuma", shape->l3_per_numa > 1 ? Json(shape->l3_per_numa) : Json())
      .Add("memoryPerNuma",
           PerNuma(machine, [](const NumaNode& node) { return Json(kube::Quantity::Bytes(node.memory).ToString()); }))
      .AddIfAny("hugepagesPerNuma", PerNuma(machine, HugepagesJson))
      .AddIfAny("distances", usual_distances ? Json() : Json::ArrayOf(machine.numa_nodes, DistancesJson));
}

Machine ReadShortMachine(JsonView json) {
  if (json.Required()["sockets"].IsArray()) return snapshot::ReadMachine(json);
  json.RejectUnknownKeys({"sockets", "numaPerSocket", "coresPerNuma", "threads", "adjacentThreads", "l3PerNuma",
                          "memoryPerNuma", "hugepagesPerNuma", "distances"});
  const auto count = [](JsonView value) { return std::max<int64_t>(value.Between(1, kMaxCpus), 1); };
  const Shape shape{count(json["sockets"]), count(json["numaPerSocket"]), count(json["coresPerNuma"].Required()),
                    count(json["threads"]), count(json["l3PerNuma"]),     json["adjacentThreads"].Bool()};
  Machine machine = WithContext("machine", [&] { return MachineOf(shape); });
  const auto memory = ReadPerNuma(json["memoryPerNuma"].Required(), machine.numa_nodes.size());
  const auto hugepages = ReadPerNuma(json["hugepagesPerNuma"], machine.numa_nodes.size());
  for (NumaNode& node : machine.numa_nodes) {
    node.memory = snapshot::ReadSize(memory[Number(node.id)]);
    if (node.memory > 0 && node.memory < 1 << 20)
      memory[Number(node.id)].Reject("is below 1Mi", "give a unit, as in 64Gi");
    node.hugepages = snapshot::ReadHugepages(hugepages[Number(node.id)], node.memory);
  }
  if (json["distances"].Exists()) ReadDistances(json["distances"], machine);
  return machine;
}

}  // namespace estimator
