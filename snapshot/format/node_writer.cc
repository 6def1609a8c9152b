#include "snapshot/format/node_writer.h"

#include <string>
#include <utility>

#include "base/format/json.h"

namespace snapshot {

Json ToJson(const kube::Node& node) {
  const auto taint_json = [](const kube::Taint& taint) { return kube::ToJson(taint); };
  const auto pressure_json = [](const std::string& type) {
    return Json::Object().Add("type", type).Add("status", "True");
  };
  Json metadata = Json::Object().Add("name", node.name).Add("labels", Json::ObjectOf(node.labels));
  Json spec = Json::Object()
                  .Add("unschedulable", node.unschedulable)
                  .AddIfAny("taints", Json::ArrayOf(node.taints, taint_json));
  Json status = Json::Object()
                    .Add("capacity", kube::ToJson(node.capacity))
                    .Add("allocatable", kube::ToJson(node.allocatable))
                    .AddIfAny("conditions", Json::ArrayOf(node.pressures, pressure_json))
                    .AddIfAny("declaredFeatures", Json::ArrayOf(node.declared_features))
                    .AddIfAny("nodeInfo", Json::Object().AddIfAny("kubeletVersion", node.kubelet_version));
  return Json::Object()
      .Add("metadata", std::move(metadata))
      .Add("spec", std::move(spec))
      .Add("status", std::move(status));
}

}  // namespace snapshot
