#include "cnr/upload/metadata.h"

#include <algorithm>

namespace cnr {

Json OwnerReferences(JsonView live, const DesiredObject& desired) {
  Json owners = Json::Array();
  bool controlled = false;
  for (const JsonView owner : live["metadata"]["ownerReferences"].Items()) {
    if (owner["uid"].String() == desired.node_uid) return Json(live["metadata"]["ownerReferences"]);
    if (owner["kind"].String() == "Node") continue;  // One of the same name that has since been deleted.
    controlled = controlled || owner["controller"].Bool();
    owners.Push(Json(owner));
  }
  owners.Push(Json::Object()
                  .Add("apiVersion", "v1")
                  .Add("kind", "Node")
                  .Add("name", Json(desired.object["metadata"]["name"]))
                  .Add("uid", desired.node_uid)
                  .Add("controller", !controlled)
                  // True would take the right to update the Node's finalizers, where owners' permissions are enforced.
                  .Add("blockOwnerDeletion", false));
  return owners;
}

bool WeWrote(JsonView live, std::initializer_list<std::string_view> path) {
  return std::ranges::any_of(live["metadata"]["managedFields"].Items(), [&](JsonView entry) {
    JsonView field = entry["fieldsV1"];
    for (const std::string_view step : path) {
      const std::string key = "f:" + std::string(step);
      if (!field[key].Exists()) return false;
      field = field[key];
    }
    return entry["manager"].String() == kFieldManager;
  });
}

std::string LastOtherWriter(JsonView live) {
  std::string writer;
  std::string latest;
  for (const JsonView entry : live["metadata"]["managedFields"].Items()) {
    if (entry["manager"].String() == kFieldManager || entry["time"].String() < latest) continue;
    writer = entry["manager"].String();
    latest = entry["time"].String();
  }
  return writer;
}

}  // namespace cnr
