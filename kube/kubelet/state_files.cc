#include "kube/kubelet/state_files.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/format/json.h"
#include "base/text.h"

namespace kube {
namespace {

using Keys = std::initializer_list<std::string_view>;

// A new key that is empty hides nothing.
bool IsNews(std::string_view key, JsonView value, Keys known) {
  return std::ranges::count(known, key) == 0 && !Json(value).Empty();
}

[[noreturn]] void RejectFormat(JsonView json) {
  json.Reject("is of a format that we do not know", "use a release of the agent that knows this kubelet");
}

// Its value may be null.
void RequireKey(JsonView json, std::string_view wanted) {
  for (const auto& [key, value] : json.Members()) {
    if (key == wanted) return;
  }
  RejectFormat(json);
}

// For a file in which a new key may hold allocations that nothing else would show.
void RequireKnownKeys(JsonView json, Keys known) {
  for (const auto& [key, value] : json.Required().Members()) {
    if (IsNews(key, value, known)) RejectFormat(value);
  }
}

// The content of a CPU or memory state file. From 1.37 that is a string of JSON under `data`, and the keys beside it
// are only a copy for an older kubelet.
Json ContentOf(std::string_view text, Keys known, std::vector<std::string>& unknown_keys) {
  constexpr size_t kEnough = 5;
  const auto note_unknown = [&](const Json& json) {
    for (const auto& [key, value] : json.View().Required().Members()) {
      if (unknown_keys.size() < kEnough && IsNews(key, value, known) &&
          IsNews(key, value, {"data", "dataChecksum", "checksum"}))
        unknown_keys.push_back(Excerpt(key));
    }
  };
  Json file = Json::Parse(text);
  note_unknown(file);
  if (file["data"].String().empty()) return file;
  Json content = file["data"].ParseWith(Json::Parse);
  note_unknown(content);
  return content;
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
  if (!id) value.Reject("needs a NUMA node's id as its key");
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
  for (const PoolsByUid* pools : {&cpu.pools, &memory.pools}) {
    for (const auto& [uid, pool] : *pools) all[uid][kPoolEntry] += pool;
  }
  return all;
}

CpuFile ParseCpuFile(std::string_view text) {
  const auto read_cpus = [](JsonView cpus) { return Holding{.cpus = cpus.ParseWith(topology::CpuSet::Parse)}; };
  CpuFile file;
  // The baselines are what each container had before a resize. The entries say what it has.
  const Json json =
      ContentOf(text, {"policyName", "defaultCpuSet", "entries", "podEntries", "baselines"}, file.unknown_keys);
  file.is_static = IsStatic(json["policyName"], "static", "none");
  file.shared_pool = json["defaultCpuSet"].Required().ParseWith(topology::CpuSet::Parse);
  file.entries = ReadEntries(json["entries"], read_cpus);
  for (const auto& [uid, pool] : json["podEntries"].Members())
    file.pools[std::string(uid)] = read_cpus(pool["cpuSet"].Required());
  return file;
}

MemoryFile ParseMemoryFile(std::string_view text) {
  const auto read_blocks = [](JsonView blocks) { return Holding{.memory = blocks.Map(ReadBlock)}; };
  MemoryFile file;
  const Json json = ContentOf(text, {"policyName", "machineState", "entries", "podEntries"}, file.unknown_keys);
  file.is_static = IsStatic(json["policyName"], "Static", "None");
  for (const auto& [key, node] : json["machineState"].Members()) {
    const int number = ReadNodeId(key, node);
    if (number < 0) node.Reject("needs a NUMA node's id as its key");
    const auto id = static_cast<topology::NumaId>(number);
    file.books[id] = ReadMemoryNode(node);
    for (const auto& [resource, table] : node["memoryMap"].Members()) {
      file.installed[id][std::string(resource)] = Quantity::Bytes(table["total"].Integer());
      file.system_reserved[id][std::string(resource)] = Quantity::Bytes(table["systemReserved"].Integer());
    }
  }
  if (file.is_static && file.books.empty()) json["machineState"].Reject("lists no NUMA node");
  file.entries = ReadEntries(json["entries"], read_blocks);
  for (const auto& [uid, pool] : json["podEntries"].Members())
    file.pools[std::string(uid)] = read_blocks(pool["memoryBlocks"]);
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

PreparedDevices ParseDraFile(std::string_view text) {
  const Json file = Json::Parse(text);
  RequireKnownKeys(file.View(), {"Data", "Checksum"});
  const Json data = file["Data"].Required().ParseWith(Json::Parse);
  RequireKnownKeys(data.View(), {"kind", "apiVersion", "ClaimInfoStateList"});
  if (data["apiVersion"].String() != "checkpoint.dra.kubelet.k8s.io/v1") RejectFormat(data["apiVersion"]);
  PreparedDevices prepared;
  for (const JsonView claim : data["ClaimInfoStateList"].Items()) {
    RequireKey(claim, "DriverState");
    std::set<PreparedDevices::User> users;
    for (const auto& [uid, nothing] : claim["PodUIDs"].Members()) {
      users.insert({claim["Namespace"].String(), std::string(uid)});
      prepared.pods.emplace(uid);
    }
    if (users.empty())
      users.insert({claim["Namespace"].String(), ""});  // Its last pod has gone, and it is still prepared.
    for (const auto& [driver, state] : claim["DriverState"].Members()) {
      RequireKey(state, "Devices");
      for (const JsonView device : state["Devices"].Items()) {
        const DraDeviceId id{std::string(driver), device["PoolName"].Required().String(),
                             device["DeviceName"].Required().String()};
        prepared.users[id].insert(users.begin(), users.end());
      }
    }
  }
  return prepared;
}

}  // namespace kube
