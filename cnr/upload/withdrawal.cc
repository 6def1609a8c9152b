#include "cnr/upload/withdrawal.h"

#include <algorithm>
#include <string>
#include <utility>

#include "cnr/report_json.h"
#include "cnr/upload/metadata.h"
#include "cnr/upload/target.h"

namespace cnr {
namespace {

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

bool HasOurs(JsonView live) { return live["metadata"]["annotations"][kOwnedAnnotation].Exists(); }

Json WithdrawnTarget(JsonView live) { return TargetWithoutOurs(live, OthersStatus(live)); }

bool HasOthers(JsonView live, JsonView withdrawn_target) {
  const JsonView metadata = withdrawn_target["metadata"];
  const JsonView spec = withdrawn_target["spec"];
  const JsonView status = withdrawn_target["status"];
  const auto parts = {metadata["labels"],
                      metadata["annotations"],
                      live["metadata"]["finalizers"],
                      spec["nodeResourceProperties"],
                      spec["taints"],
                      status["conditions"],
                      status["topologyZone"],
                      status["resources"],
                      status["nodeMetricStatus"]};
  // The CRD's default is in lower case.
  const std::string policy = status["topologyPolicy"].String("None");
  return (policy != "None" && policy != "none") ||
         std::ranges::any_of(parts, [](JsonView part) { return !Json(part).Empty(); });
}

}  // namespace cnr
