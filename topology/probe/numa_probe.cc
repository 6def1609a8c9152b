#include "topology/probe/numa_probe.h"

#include <numa.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace topology {
namespace {

constexpr const char* kNodeFolder = "sys/devices/system/node";

// The number in a name such as "node3" or "hugepages-2048kB".
std::optional<unsigned> NumberIn(std::string_view name, std::string_view prefix, std::string_view suffix = "") {
  if (!name.starts_with(prefix) || !name.ends_with(suffix)) return std::nullopt;
  return ParseInteger<unsigned>(name.substr(prefix.size(), name.size() - prefix.size() - suffix.size()));
}

NumaSet NodesIn(const Path& folder) {
  NumaSet ids;
  for (const std::string& name : ListFolder(folder)) {
    if (const auto id = NumberIn(name, "node")) ids.InsertNumber(*id);
  }
  return ids;
}

Bytes ReadMemTotal(const Path& meminfo) {
  const std::string text = ReadFile(meminfo);
  constexpr std::string_view kKey = "MemTotal:";
  if (const size_t at = text.find(kKey); at != std::string::npos) {
    const auto rest = Trim(std::string_view(text).substr(at + kKey.size()));
    if (const auto kib = ParseInteger<Bytes>(rest.substr(0, rest.find(' ')))) return *kib * 1024;
  }
  FailUnavailable("{} has no MemTotal", meminfo.string());
}

// Old kernels have only the mask.
CpuSet ReadNodeCpus(const Path& folder) {
  if (const auto list = ReadAttribute(folder / "cpulist")) return CpuSet::Parse(*list);
  return CpuSet::ParseMask(ReadFile(folder / "cpumap"));
}

Bytes NodeMemory(const Path& root, NumaId id) {
  // libnuma sees the running kernel only.
  const Bytes live = root == "/" ? numa_node_size64(static_cast<int>(id), nullptr) : -1;
  return live >= 0 ? live : ReadMemTotal(NumaFolder(root, id) / "meminfo");
}

std::map<Bytes, int64_t> ReadHugepages(const Path& folder) {
  std::map<Bytes, int64_t> pools;
  for (const std::string& name : ListFolder(folder)) {
    const auto kib = NumberIn(name, "hugepages-", "kB");
    if (!kib) continue;
    const Path file = folder / name / "nr_hugepages";
    const auto pages = ParseInteger<unsigned>(Trim(ReadFile(file)));
    if (!pages) FailUnavailable("{} holds no number", file.string());
    pools[Bytes{*kib} * 1024] = *pages;
  }
  return pools;
}

// A row has a column for each online node or, on some kernels, for each possible one.
std::map<NumaId, unsigned> ReadDistances(const Path& root, NumaId id, const NumaSet& online) {
  const std::string text = ReadAttribute(NumaFolder(root, id) / "distance").value_or("");
  const auto row = Split(text, ' ');
  NumaSet columns = online;
  if (row.size() != online.size())
    columns = NumaSet::Parse(ReadAttribute(root / kNodeFolder / "possible").value_or(""));
  if (row.size() != columns.size() || !columns.Includes(online)) return {};
  std::map<NumaId, unsigned> distances;
  auto cell = row.begin();
  for (const NumaId other : columns) {
    const auto distance = ParseInteger<unsigned>(*cell++);
    if (!distance) return {};
    if (online.Contains(other)) distances[other] = *distance;
  }
  return distances;
}

// Faulty firmware gives a CPU to several nodes. The link in the CPU's own folder says where the kernel put it.
void SettleContestedCpus(const Path& root, std::vector<NumaNode>& nodes) {
  CpuSet seen;
  CpuSet contested;
  for (const NumaNode& node : nodes) {
    contested |= seen & node.cpus;
    seen |= node.cpus;
  }
  for (const CpuId cpu : contested) {
    const NumaSet linked = NodesIn(root / fmt::format("sys/devices/system/cpu/cpu{}", cpu));
    NumaSet claimants;
    for (const NumaNode& node : nodes) {
      if (node.cpus.Contains(cpu)) claimants.Insert(node.id);
    }
    if (claimants.Overlaps(linked)) claimants &= linked;
    const NumaId owner = claimants.front();
    for (NumaNode& node : nodes) {
      if (node.id != owner) node.cpus.Erase(cpu);
    }
  }
}

// CPUs whose node is offline use another's memory: count them with a node of their socket, else with the lowest.
void AdoptOrphanCpus(const Machine& machine, std::vector<NumaNode>& nodes) {
  for (const Socket& socket : machine.sockets) {
    CpuSet orphans = socket.cpus;
    for (const NumaNode& node : nodes) orphans -= node.cpus;
    const auto local =
        std::ranges::find_if(nodes, [&](const NumaNode& node) { return node.cpus.Overlaps(socket.cpus); });
    NumaNode& adopter = local == nodes.end() ? nodes.front() : *local;
    adopter.cpus |= orphans;
  }
}

void ListEveryPageSizeOnEveryNode(std::vector<NumaNode>& nodes) {
  std::map<Bytes, int64_t> none;
  for (const NumaNode& node : nodes) {
    for (const auto& [size, pages] : node.hugepages) none[size] = 0;
  }
  for (NumaNode& node : nodes) node.hugepages.insert(none.begin(), none.end());
}

}  // namespace

Path NumaFolder(const Path& root, NumaId id) { return root / kNodeFolder / fmt::format("node{}", id); }

Path MachineHugepageFolder(const Path& root) { return root / "sys/kernel/mm/hugepages"; }

std::vector<NumaNode> ProbeNumaNodes(const Path& root, const Machine& machine) {
  const NumaSet ids = NodesIn(root / kNodeFolder);
  const CpuSet online = machine.Cpus();
  if (ids.empty()) {
    return {{.id = NumaId{0},
             .cpus = online,
             .memory = ReadMemTotal(root / "proc/meminfo"),
             .hugepages = ReadHugepages(MachineHugepageFolder(root))}};
  }
  std::vector<NumaNode> nodes;
  for (const NumaId id : ids) {
    const Path folder = NumaFolder(root, id);
    nodes.push_back({.id = id,
                     .cpus = online & ReadNodeCpus(folder),
                     .memory = NodeMemory(root, id),
                     .hugepages = ReadHugepages(folder / "hugepages"),
                     .distances = ReadDistances(root, id, ids)});
  }
  SettleContestedCpus(root, nodes);
  AdoptOrphanCpus(machine, nodes);
  ListEveryPageSizeOnEveryNode(nodes);
  return nodes;
}

}  // namespace topology
