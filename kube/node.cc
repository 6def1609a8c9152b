#include "kube/node.h"

#include "kube/format/json.h"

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
  return node;
}

}  // namespace kube
