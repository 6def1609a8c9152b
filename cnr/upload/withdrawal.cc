#include "cnr/upload/withdrawal.h"

#include <algorithm>

namespace cnr {
namespace {

// Whether the API server's record of who wrote what last has us for the field at that path.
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

Json OthersResources(JsonView live) {
  Json resources = Json::Object();
  for (const auto& [list, content] : live["status"]["resources"].Members()) {
    Json kept = Json::Object();
    if (content.IsObject()) {
      for (const auto& [resource, amount] : content.Members()) {
        if (!WeWrote(live, {"status", "resources", list, resource})) kept.Add(resource, Json(amount));
      }
    } else if (!WeWrote(live, {"status", "resources", list})) {
      kept = Json(content);
    }
    resources.AddIfAny(list, std::move(kept));
  }
  return resources;
}

Json OthersStatus(JsonView live) {
  const auto unless_ours = [&](const char* field) {
    return WeWrote(live, {"status", field}) ? Json() : Json(live["status"][field]);
  };
  return Json::Object()
      .Add("topologyPolicy", unless_ours("topologyPolicy").View().String("None"))
      .Add("resources", OthersResources(live))
      .Add("topologyZone", unless_ours("topologyZone"));
}

}  // namespace

bool HasOurs(JsonView live) {
  return live["metadata"]["annotations"][kOwnedAnnotation].Exists() ||
         (WeWrote(live, {"zones"}) && !live["zones"].Items().empty());
}

Json WithdrawnTarget(const ObjectKind& kind, JsonView live) {
  Json left =
      Json::Object().Add("status", OthersStatus(live)).Add("attributes", Json::Array()).Add("zones", Json::Array());
  return kind.target(live, {.object = std::move(left), .withdrawing = true});
}

bool HasOthers(JsonView live, JsonView target) {
  const JsonView metadata = target["status"].Exists() ? target["metadata"] : live["metadata"];
  const JsonView spec = target["spec"];
  const JsonView status = target["status"];
  const auto parts = {metadata["labels"],
                      metadata["annotations"],
                      live["metadata"]["finalizers"],
                      spec["nodeResourceProperties"],
                      spec["taints"],
                      status["conditions"],
                      status["topologyZone"],
                      status["resources"],
                      status["nodeMetricStatus"],
                      target["attributes"]};
  // The CRD's default is in lower case.
  const std::string policy = status["topologyPolicy"].String("None");
  return (policy != "None" && policy != "none") ||
         std::ranges::any_of(parts, [](JsonView part) { return !Json(part).Empty(); });
}

}  // namespace cnr
