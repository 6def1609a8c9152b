#include "kube/objects/node.h"

#include "base/format/json.h"

namespace kube {
namespace {

std::string AddressOfType(JsonView status, std::string_view type, const std::string& fallback) {
  for (const JsonView address : status["addresses"].Items()) {
    if (address["type"].String() == type) return address["address"].String();
  }
  return fallback;
}

}  // namespace

Node ReadNode(JsonView json) {
  const JsonView status = json["status"];
  Node node;
  node.name = json["metadata"]["name"].String();
  node.uid = json["metadata"]["uid"].String();
  node.capacity = ReadResourceList(status["capacity"]);
  node.allocatable = ReadResourceList(status["allocatable"]);
  node.hostname = AddressOfType(status, "Hostname", node.name);
  node.address = AddressOfType(status, "InternalIP", AddressOfType(status, "ExternalIP", node.hostname));
  node.kubelet_port = status["daemonEndpoints"]["kubeletEndpoint"]["Port"].Integer();
  node.labels = json["metadata"]["labels"].StringsByKey();
  node.taints = json["spec"]["taints"].Map(ReadTaint);
  node.unschedulable = json["spec"]["unschedulable"].Bool();
  node.boot_id = status["nodeInfo"]["bootID"].String();
  node.kubelet_version = status["nodeInfo"]["kubeletVersion"].String();
  node.declared_features = status["declaredFeatures"].Strings();
  for (const JsonView condition : status["conditions"].Items()) {
    const std::string type = condition["type"].String();
    const bool of_kubelet = type == "MemoryPressure" || type == "DiskPressure" || type == "PIDPressure";
    if (of_kubelet && condition["status"].String() == "True") node.pressures.push_back(type);
  }
  return node;
}

Problem WhyAnotherMachine(const Node& node, std::string_view our_boot_id) {
  if (our_boot_id.empty() || node.boot_id.empty() || node.boot_id == our_boot_id) return {};
  return {.cause = fmt::format("the Node {} has another boot id than this machine", node.name),
          .fix = "unless its kubelet has yet to start, correct --node-name or NODE_NAME"};
}

}  // namespace kube
