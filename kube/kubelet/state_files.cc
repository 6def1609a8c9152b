#include "kube/kubelet/state_files.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/format/json.h"
#include "base/text.h"

namespace kube {
namespace {

// A new key that is empty hides nothing. One with content may hold allocations that we would miss.
void RequireKnownKeys(JsonView json, std::initializer_list<std::string_view> known) {
  for (const auto& [key, value] : json.Required().Members()) {
    if (std::ranges::count(known, key) == 0 && !Json(value).Empty())
      value.Reject("is of a format that we do not know", "use a release of the agent that knows this kubelet");
  }
}

bool IsStatic(JsonView policy, std::string_view on, std::string_view off) {
  const std::string name = policy.Required().String();
  if (name != on && name != off) policy.Reject(fmt::format("\"{}\" is a policy that we do not know", Excerpt(name)));
  return name == on;
}

topology::NumaSet ReadNodes(JsonView json) {
  topology::NumaSet nodes;
  for (const JsonView id : json.Items()) nodes.InsertNumber(id.Integer());
  return nodes;
}

topology::Bytes ReadBytes(JsonView json) {
  const int64_t bytes = json.Required().Integer();
  if (bytes < 0) json.Reject("is negative");
  return bytes;
}

int ReadNodeId(std::string_view key, JsonView value) {
  const auto id = ParseInteger<int>(key);
  if (!id) value.Reject("is not under a NUMA node's id");
  return *id;
}

MemoryNode ReadMemoryNode(JsonView json) {
  MemoryNode node{.assignments = json["numberOfAssignments"].Integer(), .group = ReadNodes(json["cells"])};
  for (const auto& [resource, table] : json["memoryMap"].Required().Members()) {
    node.pools[std::string(resource)] = {.allocatable = ReadBytes(table["allocatable"]),
                                         .used = ReadBytes(table["reserved"])};
  }
  return node;
}

MemoryBlock ReadBlock(JsonView json) {
  return {.resource = json["type"].Required().String(),
          .size = ReadBytes(json["size"]),
          .nodes = ReadNodes(json["numaAffinity"].Required())};
}

template <typename ReadHolding>
HoldingsByUid ReadEntries(JsonView json, const ReadHolding& read) {
  HoldingsByUid entries;
  for (const auto& [uid, containers] : json.Members()) {
    for (const auto& [name, entry] : containers.Members()) entries[std::string(uid)][std::string(name)] = read(entry);
  }
  return entries;
}

}  // namespace

HoldingsByUid StateFiles::Entries() const {
  HoldingsByUid all = cpu.entries;
  for (const HoldingsByUid* entries : {&memory.entries, &devices.entries}) {
    for (const auto& [uid, containers] : *entries) {
      for (const auto& [name, holding] : containers) all[uid][name] += holding;
    }
  }
  return all;
}

CpuFile ParseCpuFile(std::string_view text) {
  const Json json = Json::Parse(text);
  RequireKnownKeys(json.View(), {"policyName", "defaultCpuSet", "entries", "checksum"});
  return {.is_static = IsStatic(json["policyName"], "static", "none"),
          .shared_pool = json["defaultCpuSet"].Required().ParseWith(topology::CpuSet::Parse),
          .entries = ReadEntries(
              json["entries"], [](JsonView cpus) { return Holding{.cpus = cpus.ParseWith(topology::CpuSet::Parse)}; })};
}

MemoryFile ParseMemoryFile(std::string_view text) {
  const Json json = Json::Parse(text);
  RequireKnownKeys(json.View(), {"policyName", "machineState", "entries", "checksum"});
  MemoryFile file{.is_static = IsStatic(json["policyName"], "Static", "None")};
  for (const auto& [key, node] : json["machineState"].Members()) {
    const int id = ReadNodeId(key, node);
    if (id < 0) node.Reject("is not under a NUMA node's id");
    file.books[static_cast<topology::NumaId>(id)] = ReadMemoryNode(node);
  }
  if (file.is_static && file.books.empty()) json["machineState"].Reject("lists no NUMA node");
  file.entries = ReadEntries(json["entries"], [](JsonView blocks) { return Holding{.memory = blocks.Map(ReadBlock)}; });
  return file;
}

DeviceFile ParseDeviceFile(std::string_view text) {
  const Json json = Json::Parse(text);
  RequireKnownKeys(json.View(), {"Data", "Checksum"});
  RequireKnownKeys(json["Data"], {"PodDeviceEntries", "RegisteredDevices"});
  DeviceFile file;
  for (const auto& [resource, ids] : json["Data"]["RegisteredDevices"].Members()) file.resources.emplace_back(resource);
  for (const JsonView entry : json["Data"]["PodDeviceEntries"].Items()) {
    Holding& holding = file.entries[entry["PodUID"].Required().String()][entry["ContainerName"].Required().String()];
    const std::string resource = entry["ResourceName"].Required().String();
    for (const auto& [key, ids] : entry["DeviceIDs"].Required().Members()) {
      const int node = ReadNodeId(key, ids);  // -1 for devices without topology.
      for (const std::string& id : ids.Strings()) {
        topology::NumaSet& nodes = holding.devices[{resource, id}];
        if (node >= 0 && std::cmp_less(node, topology::NumaSet::kLimit)) nodes.InsertNumber(node);
      }
    }
  }
  return file;
}

}  // namespace kube
