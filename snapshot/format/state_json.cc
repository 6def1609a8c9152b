#include "snapshot/format/state_json.h"

#include "base/format/json.h"
#include "snapshot/format/machine_json.h"

namespace snapshot {
namespace {

// By resource, then id: the NUMA nodes.
Json DevicesJson(const kube::DeviceMap& devices) {
  std::map<std::string, Json> resources;
  for (const auto& [device, nodes] : devices)
    resources.try_emplace(device.resource, Json::Object()).first->second.Add(device.id, nodes.ToString());
  return Json::ObjectOf(resources);
}

kube::DeviceMap ReadDevices(JsonView json) {
  kube::DeviceMap devices;
  for (const auto& [resource, ids] : json.Members()) {
    for (const auto& [id, nodes] : ids.Members())
      devices[{std::string(resource), std::string(id)}] = ReadNumaNodes(nodes);
  }
  return devices;
}

// The format holds a pod's total, which reads back as one unnamed container.
Json HolderJson(const kube::Holder& holder) {
  const kube::Holding total = kube::TotalOf(holder);
  return Json::Object()
      .Add("namespace", holder.pod.name_space)
      .Add("name", holder.pod.name)
      .Add("uid", holder.uid)
      .AddIfAny("cpus", total.cpus.ToString())
      .AddIfAny("memory", Json::ArrayOf(total.memory,
                                        [](const kube::MemoryBlock& block) {
                                          return Json::Object()
                                              .Add("resource", block.resource)
                                              .Add("bytes", block.size)
                                              .Add("numaNodes", block.nodes.ToString());
                                        }))
      .AddIfAny("devices", DevicesJson(total.devices));
}

kube::Holder ReadHolder(JsonView json) {
  kube::Holder holder;
  holder.pod = {.name_space = json["namespace"].String(), .name = json["name"].String()};
  holder.uid = json["uid"].String();
  kube::Holding& total = holder.containers[""];
  total.cpus = ReadCpus(json["cpus"]);
  total.memory = json["memory"].Map([](JsonView block) {
    return kube::MemoryBlock{block["resource"].Required().String(), ReadSize(block["bytes"].Required()),
                             ReadNumaNodes(block["numaNodes"].Required())};
  });
  total.devices = ReadDevices(json["devices"]);
  return holder;
}

Json MemoryNodeJson(const kube::MemoryBooks::value_type& entry) {
  return Json::Object()
      .Add("numaNode", Number(entry.first))
      .Add("assignments", entry.second.assignments)
      .Add("group", entry.second.group.ToString())
      .Add("pools", Json::ObjectOf(entry.second.pools, [](const kube::MemoryPool& pool) {
             return Json::Object().Add("allocatable", pool.allocatable).Add("used", pool.used);
           }));
}

}  // namespace

Json ToJson(const kube::KubeletState& state) {
  return Json::Object()
      .Add("staticCpus", state.static_cpus)
      .AddIfAny("allocatableCpus", state.allocatable_cpus.ToString())
      .AddIfAny("ownerlessCpus", state.ownerless_cpus.ToString())
      .Add("staticMemory", state.static_memory)
      .AddIfAny("memory", Json::ArrayOf(state.memory, MemoryNodeJson))
      .AddIfAny("healthyDevices", DevicesJson(state.healthy_devices))
      .AddIfAny("unhealthyDevices", DevicesJson(state.unhealthy_devices))
      .AddIfAny("unknownKeys", Json::ArrayOf(state.unknown_keys))
      .Add("holders", Json::ArrayOf(state.holders, HolderJson));
}

kube::KubeletState ReadKubeletState(JsonView json) {
  json.RejectUnknownKeys({"staticCpus", "allocatableCpus", "ownerlessCpus", "staticMemory", "memory", "healthyDevices",
                          "unhealthyDevices", "unknownKeys", "holders"});
  kube::KubeletState state{.static_cpus = json["staticCpus"].Required().Bool(),
                           .allocatable_cpus = ReadCpus(json["allocatableCpus"]),
                           .ownerless_cpus = ReadCpus(json["ownerlessCpus"]),
                           .static_memory = json["staticMemory"].Required().Bool(),
                           .healthy_devices = ReadDevices(json["healthyDevices"]),
                           .unhealthy_devices = ReadDevices(json["unhealthyDevices"]),
                           .holders = json["holders"].Required().Map(ReadHolder),
                           .unknown_keys = json["unknownKeys"].Strings()};
  for (const JsonView item : json["memory"].Items()) {
    kube::MemoryNode& node =
        state.memory[static_cast<topology::NumaId>(item["numaNode"].Required().Between(0, UINT16_MAX))];
    node = {.assignments = item["assignments"].Between(INT32_MIN, INT32_MAX),
            .group = ReadNumaNodes(item["group"].Required())};
    for (const auto& [resource, pool] : item["pools"].Members()) {
      node.pools[std::string(resource)] = {ReadSize(pool["allocatable"].Required()), ReadSize(pool["used"].Required())};
    }
  }
  return state;
}

}  // namespace snapshot
