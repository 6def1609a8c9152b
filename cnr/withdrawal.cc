#include "cnr/withdrawal.h"

#include <algorithm>

namespace cnr {
namespace {

using kube::Json;
using kube::JsonView;

// The API server's record of who wrote a list last.
bool WeWroteZones(JsonView live) {
  return std::ranges::any_of(live["metadata"]["managedFields"].Items(), [](JsonView entry) {
    return entry["manager"].String() == kFieldManager &&
           (entry["fieldsV1"]["f:status"]["f:topologyZone"].Exists() || entry["fieldsV1"]["f:zones"].Exists());
  });
}

// The amounts that another writer has put among the node's.
std::optional<kube::ResourceList> OthersAmounts(JsonView live, const std::string& list) {
  kube::ResourceList amounts = kube::ReadResourceList(live["status"]["resources"][list]);
  const std::string field = "f:" + list;
  for (const JsonView entry : live["metadata"]["managedFields"].Items()) {
    if (entry["manager"].String() != kFieldManager) continue;
    const JsonView ours = entry["fieldsV1"]["f:status"]["f:resources"][field];
    std::erase_if(amounts, [&](const auto& amount) { return ours["f:" + amount.first].Exists(); });
  }
  return amounts.empty() ? std::nullopt : std::optional(amounts);
}

}  // namespace

bool HasOurs(JsonView live) {
  return live["metadata"]["annotations"][kOwnedAnnotation].Exists() ||
         (WeWroteZones(live) && !live["zones"].Items().empty());
}

Json WithdrawnTarget(const ObjectKind& kind, JsonView live) {
  const Report others{.resources = {OthersAmounts(live, "capacity"), OthersAmounts(live, "allocatable")}};
  Json nothing = ToJson(others, live["metadata"]["name"].String());
  nothing.Add("attributes", Json::Array()).Add("zones", Json::Array());
  return kind.target(live,
                     {.object = std::move(nothing), .allocations_unknown = !WeWroteZones(live), .withdrawing = true});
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
  return std::ranges::any_of(parts, [](JsonView part) { return !Json(part).Empty(); });
}

}  // namespace cnr
