#include "estimator/templates/template_json.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/format/json.h"
#include "base/text.h"
#include "estimator/manifests/workloads.h"
#include "estimator/templates/shape_json.h"
#include "kube/objects/names.h"
#include "kube/objects/pod_json.h"
#include "snapshot/format/pod_writer.h"

namespace estimator {
namespace {

// One entry for the devices of a resource that sit on the same NUMA nodes.
Json DevicesJson(const kube::DeviceMap& devices) {
  using ResourceAndNodes = std::pair<std::string, std::vector<topology::NumaId>>;
  std::map<ResourceAndNodes, int64_t> counts;
  for (const auto& [device, nodes] : devices)
    ++counts[ResourceAndNodes(device.resource, std::vector(nodes.begin(), nodes.end()))];
  Json list = Json::Array();
  for (const auto& [place, count] : counts) {
    const auto& [resource, nodes] = place;
    list.Push(Json::Object()
                  .Add("resource", resource)
                  .Add("count", count)
                  .AddIfAny("numaNodes", Json::ArrayOf(nodes, topology::Number<topology::NumaId>)));
  }
  return list;
}

topology::NumaId ReadNumaId(JsonView json, const topology::Machine& machine) {
  const auto id = static_cast<topology::NumaId>(json.Between(0, UINT16_MAX));
  if (machine.FindNuma(id) == nullptr) json.Reject(fmt::format("the machine has no NUMA node {}", id));
  return id;
}

void ReadDevices(JsonView json, NodeSpec& spec) {
  json.RejectUnknownKeys({"resource", "count", "numaNodes"});
  const std::string resource = json["resource"].Required().String();
  if (!kube::IsExtended(resource)) json["resource"].Reject("must be a name with a domain, such as nvidia.com/gpu");
  topology::NumaSet nodes;
  for (const JsonView id : json["numaNodes"].Items()) nodes.Insert(ReadNumaId(id, spec.machine));
  const int64_t count = json["count"].Required().Between(0, INT32_MAX);
  WithContext("devices", [&] { AddDevices(resource, count, nodes, spec.devices); });
}

kube::ResourceList ReadCapacity(JsonView json) {
  for (const auto& [resource, amount] : json.Members()) {
    if (resource != kube::kStorage && resource.find('/') == std::string_view::npos) {
      amount.Reject("takes ephemeral-storage and extended resources only",
                    "the rest comes from machine and kubelet.maxPods");
    }
    if (kube::ReadQuantity(amount) < kube::Quantity()) amount.Reject("must not be negative");
  }
  return kube::ReadResourceList(json);
}

kube::KubeletConfig ReadKubelet(JsonView json, const topology::Machine& machine) {
  kube::CheckKubeletConfig(json);
  kube::KubeletConfig config = kube::ReadKubeletConfig(json);
  if (const topology::CpuSet missing = config.reserved_cpus - machine.Cpus(); !missing.empty())
    json["reservedSystemCPUs"].Reject("the machine lacks the CPUs " + missing.ToString());
  for (const char* key : {"kubeReserved", "systemReserved"})
    json[key].RejectUnknownKeys({kube::kCpu, kube::kMemory, kube::kStorage, "pid"});
  json["evictionHard"].RejectUnknownKeys({"memory.available", "allocatableMemory.available", "nodefs.available",
                                          "nodefs.inodesFree", "imagefs.available", "imagefs.inodesFree",
                                          "containerfs.available", "containerfs.inodesFree", "pid.available"});
  for (const JsonView node : json["reservedMemory"].Items()) ReadNumaId(node["numaNode"], machine);
  return config;
}

double ParsePrice(const std::string& text) {
  double price = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), price);
  if (error != std::errc() || *stop != '\0' || std::isnan(price) || price <= 0 || price > 1e12)
    Fail("must be a plain number above 0, such as 1.25");
  return price;
}

std::shared_ptr<const kube::Pod> ReadResident(JsonView json) {
  json.RejectUnknownKeys({"apiVersion", "kind", "metadata", "spec"});
  json["kind"].OneOf({"Pod"});
  const Workload workload = ReadWorkload("Pod", json["metadata"], json);
  if (!workload.warnings.empty()) json["spec"].Reject(workload.warnings.front());
  return AsResident(*workload.pod, workload.pod->name);
}

Json ResidentJson(const std::shared_ptr<const kube::Pod>& resident) {
  kube::Pod pod = *resident;
  pod.of_daemon_set = false;  // They all are, or are as good as.
  pod.constraints.reset();
  return snapshot::ToJson(pod);
}

}  // namespace

Json ToJson(const NodeTemplate& node) {
  const NodeSpec& spec = node.spec;
  return Json::Object()
      .Add("kind", "NodeTemplate")
      .Add("version", 1)
      .Add("name", spec.name)
      .AddIfAny("price", node.price ? Json(*node.price) : Json())
      .AddIfAny("assumptions", Json::ArrayOf(node.assumptions))
      .Add("machine", TemplateMachineJson(spec.machine))
      .AddIfAny("devices", DevicesJson(spec.devices))
      .AddIfAny("draDrivers", Json::ArrayOf(node.dra_drivers))
      .AddIfAny("capacity", kube::ToJson(spec.more_capacity))
      .AddIfAny("kubeletVersion", node.kubelet_version)
      .Add("kubelet", kube::ToJson(spec.config))
      .AddIfAny("labels", Json::ObjectOf(spec.labels))
      .AddIfAny("taints", Json::ArrayOf(spec.taints, [](const kube::Taint& taint) { return kube::ToJson(taint); }))
      .AddIfAny("pods", Json::ArrayOf(node.pods, ResidentJson));
}

NodeTemplate ReadTemplate(JsonView json) {
  if (json["kind"].String() != "NodeTemplate") json["kind"].Reject("must be NodeTemplate");
  if (json["version"].Required().Integer() != 1) json["version"].Reject("this release reads version 1 only");
  json.RejectUnknownKeys({"kind", "version", "name", "price", "assumptions", "machine", "devices", "draDrivers",
                          "capacity", "kubeletVersion", "kubelet", "labels", "taints", "pods"});
  // Not nested in the next, which GCC 12.2 would destroy twice on a failure.
  NodeSpec spec{.name = json["name"].Required().Scalar(),
                .machine = ReadTemplateMachine(json["machine"]),
                .labels = json["labels"].StringsByKey(),
                .taints = json["taints"].Map(kube::ReadTaint),
                .more_capacity = ReadCapacity(json["capacity"])};
  NodeTemplate node{.spec = std::move(spec),
                    .kubelet_version = json["kubeletVersion"].String(),
                    .dra_drivers = json["draDrivers"].Strings(),
                    .pods = json["pods"].Map(ReadResident),
                    .assumptions = json["assumptions"].Strings()};
  if (Trim(node.spec.name).empty()) json["name"].Reject("must not be empty");
  for (const JsonView taint : json["taints"].Items()) taint.RejectUnknownKeys({"key", "value", "effect", "timeAdded"});
  for (const auto& [key, value] : json["labels"].Members()) {
    if (!kube::IsQualifiedName(key)) value.Reject("the key is not of the form [DOMAIN/]NAME");
  }
  node.spec.config = ReadKubelet(json["kubelet"], node.spec.machine);
  for (const JsonView entry : json["devices"].Items()) ReadDevices(entry, node.spec);
  if (json["price"].Exists()) node.price = json["price"].ParseWith(ParsePrice);
  return node;
}

}  // namespace estimator
