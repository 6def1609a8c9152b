#include "snapshot/format/machine_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "base/format/json.h"
#include "kube/objects/resources.h"

namespace snapshot {
namespace {

using topology::CpuGroup;
using topology::CpuSet;
using topology::NumaId;
using topology::NumaNode;
using topology::PciDevice;

// Linux's own limit. It bounds memory too, since a set of one high id takes 8 KiB.
constexpr size_t kMostCpus = 8192;
constexpr std::array<std::string_view, 3> kKinds = {"NIC", "GPU", "Storage"};

template <typename Id>
Json GroupJson(const CpuGroup<Id>& group) {
  return Json::Object().Add("id", Number(group.id)).Add("cpus", group.cpus.ToString());
}

Json NumaJson(const NumaNode& node) {
  Json hugepages = Json::Object();
  for (const auto& [size, pages] : node.hugepages) hugepages.Add(kube::Quantity::Bytes(size).ToString(), pages);
  return Json::Object()
      .Add("id", Number(node.id))
      .Add("cpus", node.cpus.ToString())
      .Add("memory", kube::Quantity::Bytes(node.memory).ToString())
      .AddIfAny("hugepages", std::move(hugepages))
      .AddIfAny("distances", Json::ArrayOf(node.distances, [](const auto& entry) { return entry.second; }));
}

Json DeviceJson(const PciDevice& device) {
  return Json::Object()
      .Add("kind", kKinds.at(static_cast<size_t>(device.kind)))
      .Add("address", device.address)
      .Add("name", device.name)
      .AddIfAny("uuid", device.uuid)
      .AddIfAny("numaNode", device.numa ? Json(Number(*device.numa)) : Json())
      .AddIfAny("pcieSwitch", device.pcie_switch)
      .AddIfAny("virtualFunctions", Json::ArrayOf(device.virtual_functions));
}

unsigned ReadId(JsonView json) { return static_cast<unsigned>(json.Required().Between(0, INT32_MAX)); }

template <typename Id>
CpuGroup<Id> ReadGroup(JsonView json) {
  json.RejectUnknownKeys({"id", "cpus"});
  return {Id{ReadId(json["id"])}, ReadCpus(json["cpus"].Required())};
}

NumaNode ReadNuma(JsonView json, const std::vector<NumaId>& all_ids) {
  json.RejectUnknownKeys({"id", "cpus", "memory", "hugepages", "distances"});
  NumaNode node{
      .id = NumaId{ReadId(json["id"])}, .cpus = ReadCpus(json["cpus"]), .memory = ReadSize(json["memory"].Required())};
  node.hugepages = ReadHugepages(json["hugepages"], node.memory);
  const std::vector<unsigned> row = json["distances"].Map(ReadId);
  if (!row.empty() && row.size() != all_ids.size()) json["distances"].Reject("needs one for each NUMA node");
  for (size_t i = 0; i < row.size(); ++i) node.distances[all_ids[i]] = row[i];
  return node;
}

PciDevice ReadDevice(JsonView json) {
  const auto* kind = std::ranges::find(kKinds, json["kind"].Required().String());
  if (kind == kKinds.end()) json["kind"].Reject(fmt::format("must be one of {}", fmt::join(kKinds, ", ")));
  PciDevice device{.kind = static_cast<topology::DeviceKind>(kind - kKinds.begin()),
                   .address = json["address"].Required().String(),
                   .name = json["name"].String(),
                   .pcie_switch = json["pcieSwitch"].String(),
                   .uuid = json["uuid"].String(),
                   .virtual_functions = json["virtualFunctions"].Strings()};
  if (json["numaNode"].Exists()) device.numa = NumaId{ReadId(json["numaNode"])};
  return device;
}

template <typename Parts, typename CpusOf>
void RequirePartition(JsonView json, const Parts& parts, const CpusOf& cpus_of, const CpuSet& all) {
  CpuSet seen;
  for (const auto& part : parts) {
    const CpuSet& cpus = std::invoke(cpus_of, part);
    if (seen.CountCommon(cpus) > 0) json.Reject(fmt::format("the CPUs {} stand twice", (seen & cpus).ToString()));
    seen |= cpus;
  }
  if (seen != all) json.Reject(fmt::format("must hold just the sockets' CPUs, {}", all.ToString()));
}

template <typename Items>
void RequireAscendingIds(JsonView json, const Items& items) {
  if (std::ranges::adjacent_find(items, std::greater_equal(), [](const auto& item) { return item.id; }) !=
      items.end()) {
    json.Reject("must be in order of id, each once");
  }
}

}  // namespace

CpuSet ReadCpus(JsonView json) { return json.ParseWith(CpuSet::Parse); }

topology::NumaSet ReadNumaNodes(JsonView json) { return json.ParseWith(topology::NumaSet::Parse); }

topology::Bytes ReadSize(JsonView json) {
  const topology::Bytes bytes = kube::ReadQuantity(json).Value();
  if (bytes < 0 || bytes > topology::Bytes{1} << 50U) json.Reject("must be from 0 to 1Pi");
  return bytes;
}

std::map<topology::Bytes, int64_t> ReadHugepages(JsonView json, topology::Bytes memory) {
  std::map<topology::Bytes, int64_t> pools;
  for (const auto& [key, count] : json.Members()) {
    const topology::Bytes size =
        count.ParseWith([text = key](const std::string&) { return kube::Quantity::Parse(text).Value(); });
    if (size < 4096 || !std::has_single_bit(static_cast<uint64_t>(size)))
      count.Reject("needs a page size as its key, such as 2Mi or 1Gi");
    const int64_t pages = pools[size] = count.Between(0, INT32_MAX);
    if (pages > memory / size) count.Reject("the hugepages are more than the NUMA node's memory");
    memory -= pages * size;
  }
  return pools;
}

Json ToJson(const topology::Machine& machine) {
  return Json::Object()
      .Add("sockets", Json::ArrayOf(machine.sockets, GroupJson<topology::SocketId>))
      .Add("numaNodes", Json::ArrayOf(machine.numa_nodes, NumaJson))
      .AddIfAny("l3Groups", Json::ArrayOf(machine.l3_groups, GroupJson<topology::CacheId>))
      .Add("cores", Json::ArrayOf(machine.cores, &CpuSet::ToString))
      .AddIfAny("pciDevices", Json::ArrayOf(machine.devices, DeviceJson));
}

topology::Machine ReadMachine(JsonView json) {
  json.Required().RejectUnknownKeys({"sockets", "numaNodes", "l3Groups", "cores", "pciDevices"});
  for (const char* list : {"sockets", "numaNodes", "l3Groups", "cores"}) {
    if (json[list].Items().size() > kMostCpus)
      json[list].Reject(fmt::format("has more than the limit of {} entries", kMostCpus));
  }
  const auto ids = json["numaNodes"].Map(
      [](JsonView node) { return static_cast<NumaId>(node["id"].Required().Between(0, CpuSet::kLimit - 1)); });
  topology::Machine machine{.sockets = json["sockets"].Map(ReadGroup<topology::SocketId>),
                            .l3_groups = json["l3Groups"].Map(ReadGroup<topology::CacheId>),
                            .cores = json["cores"].Map(ReadCpus),
                            .numa_nodes = json["numaNodes"].Map([&](JsonView node) { return ReadNuma(node, ids); }),
                            .devices = json["pciDevices"].Map(ReadDevice)};
  const CpuSet all = machine.Cpus();
  if (all.empty()) json["sockets"].Reject("must hold at least one CPU");
  if (all.size() > kMostCpus) json["sockets"].Reject(fmt::format("hold more than the limit of {} CPUs", kMostCpus));
  RequirePartition(json["sockets"], machine.sockets, &topology::Socket::cpus, all);
  RequirePartition(json["numaNodes"], machine.numa_nodes, &NumaNode::cpus, all);
  RequirePartition(json["cores"], machine.cores, std::identity(), all);
  RequireAscendingIds(json["sockets"], machine.sockets);
  RequireAscendingIds(json["numaNodes"], machine.numa_nodes);
  std::ranges::sort(machine.cores, {}, &CpuSet::front);
  return machine;
}

}  // namespace snapshot
