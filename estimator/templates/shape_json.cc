#include "estimator/templates/shape_json.h"

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "base/format/json.h"
#include "estimator/templates/shape.h"
#include "kube/objects/quantity.h"
#include "snapshot/format/machine_json.h"

namespace estimator {
namespace {

using topology::Machine;
using topology::NumaNode;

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

Json MemoryJson(const NumaNode& node) { return kube::Quantity::Bytes(node.memory).ToString(); }

bool HasUsualDistances(const Machine& machine, const Shape& shape) {
  if (machine.numa_nodes.front().distances.empty()) return true;
  return std::ranges::equal(machine.numa_nodes, MachineOf(shape).numa_nodes, {}, &NumaNode::distances,
                            &NumaNode::distances);
}

Shape ReadShape(JsonView json) {
  // One that is missing is 1.
  const auto count = [](JsonView value) { return std::max<int64_t>(value.Between(1, kMaxShapeCpus), 1); };
  return {.sockets = count(json["sockets"]),
          .numa_per_socket = count(json["numaPerSocket"]),
          .cores_per_numa = count(json["coresPerNuma"].Required()),
          .threads = count(json["threads"]),
          .l3_per_numa = count(json["l3PerNuma"]),
          .adjacent_threads = json["adjacentThreads"].Bool()};
}

void ReadMemory(JsonView json, Machine& machine) {
  const auto memory = ReadPerNuma(json["memoryPerNuma"].Required(), machine.numa_nodes.size());
  const auto hugepages = ReadPerNuma(json["hugepagesPerNuma"], machine.numa_nodes.size());
  for (size_t i = 0; i < machine.numa_nodes.size(); ++i) {
    NumaNode& node = machine.numa_nodes[i];
    node.memory = snapshot::ReadSize(memory[i]);
    if (node.memory > 0 && node.memory < 1 << 20) memory[i].Reject("is below 1Mi", "give a unit, as in 64Gi");
    node.hugepages = snapshot::ReadHugepages(hugepages[i], node.memory);
  }
}

}  // namespace

Json TemplateMachineJson(Machine machine) {
  machine.devices.clear();
  const std::optional<Shape> shape = ShapeOf(machine);
  if (!shape) return snapshot::ToJson(machine);
  return Json::Object()
      .Add("sockets", shape->sockets)
      .Add("numaPerSocket", shape->numa_per_socket)
      .Add("coresPerNuma", shape->cores_per_numa)
      .Add("threads", shape->threads)
      .AddIfAny("adjacentThreads", shape->adjacent_threads ? Json(true) : Json())
      .AddIfAny("l3PerNuma", shape->l3_per_numa > 1 ? Json(shape->l3_per_numa) : Json())
      .Add("memoryPerNuma", PerNuma(machine, MemoryJson))
      .AddIfAny("hugepagesPerNuma", PerNuma(machine, HugepagesJson))
      .AddIfAny("distances",
                HasUsualDistances(machine, *shape) ? Json() : Json::ArrayOf(machine.numa_nodes, DistancesJson));
}

Machine ReadTemplateMachine(JsonView json) {
  if (json.Required()["sockets"].IsArray()) return snapshot::ReadMachine(json);
  json.RejectUnknownKeys({"sockets", "numaPerSocket", "coresPerNuma", "threads", "adjacentThreads", "l3PerNuma",
                          "memoryPerNuma", "hugepagesPerNuma", "distances"});
  const Shape shape = ReadShape(json);
  Machine machine = WithContext("machine", [&] { return MachineOf(shape); });
  ReadMemory(json, machine);
  if (json["distances"].Exists()) ReadDistances(json["distances"], machine);
  return machine;
}

}  // namespace estimator
