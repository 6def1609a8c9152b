#include "cnr/report_json.h"

#include <fmt/core.h>

namespace cnr {
namespace {

Json AttributesJson(const Strings& attributes) {
  return Json::ArrayOf(attributes, [](const auto& attribute) {
    return Json::Object().Add("name", attribute.first).Add("value", attribute.second);
  });
}

Json AmountsJson(const std::optional<kube::ResourceList>& list) { return list ? kube::ToJson(*list) : Json(); }

Json BundlesJson(const char* name_key, const Bundles& bundles) {
  return Json::ArrayOf(bundles, [name_key](const Bundles::value_type& entry) {
    return Json::Object()
        .Add(name_key, entry.first)
        .AddIfAny("allocatable", AmountsJson(entry.second.allocatable))
        .AddIfAny("minAllocatable", AmountsJson(entry.second.least))
        .AddIfAny("maxAllocatable", AmountsJson(entry.second.most))
        .AddIfAny("attributes", AttributesJson(entry.second.attributes));
  });
}

Json ResourcesJson(const Resources& resources) {
  Json json = Json::Object();
  if (resources.capacity) json.Add("capacity", kube::ToJson(*resources.capacity));
  if (resources.allocatable) json.Add("allocatable", kube::ToJson(*resources.allocatable));
  json.AddIfAny("resourcePackages", BundlesJson("packageName", resources.packages))
      .AddIfAny("resourcePools", BundlesJson("poolName", resources.pools));
  return json;
}

Json WithUsage(Json json, const Usage& usage) {
  const auto numa_json = [](const auto& entry) {
    return Json::Object().Add("numaId", entry.first).Add("usage", kube::ToJson(entry.second));
  };
  json.AddIfAny("genericUsage", kube::ToJson(usage.total))
      .AddIfAny("numaUsage", Json::ArrayOf(usage.by_numa, numa_json))
      .AddIfAny("podList", Json::ArrayOf(usage.pods));
  return json;
}

Json MetricsJson(const Metrics& metrics) {
  Json groups = Json::Array();
  for (const char* level : kLevels) {
    if (metrics.by_level.contains(level))
      groups.Push(WithUsage(Json::Object().Add("QoSLevel", level), metrics.by_level.at(level)));
  }
  return Json::Object()
      .Add("updateTime", metrics.updated_at)
      .AddIfAny("nodeMetric", WithUsage(Json::Object(), metrics.node))
      .AddIfAny("groupMetric", std::move(groups));
}

Json IdJson(const ZoneId& id) { return Json::Object().Add("type", id.type).Add("name", id.name); }

Json AllocationJson(const std::pair<const std::string, kube::ResourceList>& allocation) {
  return Json::Object().Add("consumer", allocation.first).Add("requests", kube::ToJson(allocation.second));
}

Json SiblingJson(const std::pair<const ZoneId, Strings>& sibling) {
  return IdJson(sibling.first).AddIfAny("attributes", AttributesJson(sibling.second));
}

Json ZoneJson(const Zones::value_type& entry) {
  const auto& [id, zone] = entry;
  return IdJson(id)
      .Add("resources", ResourcesJson(zone.resources))  // The 2023 CRD requires it, if only empty.
      .AddIfAny("attributes", AttributesJson(zone.attributes))
      .AddIfAny("allocations", Json::ArrayOf(zone.allocations, AllocationJson))
      .AddIfAny("siblings", Json::ArrayOf(zone.siblings, SiblingJson))
      .AddIfAny("children", Json::ArrayOf(zone.children, ZoneJson));
}

Json PropertyJson(const std::pair<const std::string, Property>& entry) {
  const auto& [name, property] = entry;
  return Json::Object()
      .Add("propertyName", name)
      .AddIfAny("propertyValues", Json::ArrayOf(property.values))
      .AddIfAny("propertyQuantity", property.quantity ? property.quantity->ToString() : "");
}

Json TaintJson(const Taints::value_type& taint) {
  return Json::Object()
      .Add("key", taint.first.key)
      .AddIfAny("value", taint.second)
      .Add("effect", taint.first.effect)
      .AddIfAny("qosLevel", taint.first.qos_level);
}

Json ConditionJson(const Conditions::value_type& entry) {
  const auto& [type, condition] = entry;
  return Json::Object()
      .Add("type", type)
      .Add("status", condition.status)
      .AddIfAny("reason", condition.reason)
      .AddIfAny("message", condition.message)
      .AddIfAny("lastHeartbeatTime", condition.changed_at);
}

}  // namespace

Json ToJson(const Report& report, const std::string& node_name) {
  return Json::Object()
      .Add("apiVersion", fmt::format("{}/{}", kResource.group, kResource.version))
      .Add("kind", "CustomNodeResource")
      .Add("metadata", Json::Object()
                           .Add("name", node_name)
                           .AddIfAny("labels", Json::ObjectOf(report.labels))
                           .AddIfAny("annotations", Json::ObjectOf(report.annotations)))
      .Add("spec", Json::Object()
                       .AddIfAny("nodeResourceProperties", Json::ArrayOf(report.properties, PropertyJson))
                       .AddIfAny("taints", Json::ArrayOf(report.taints, TaintJson)))
      .Add("status", Json::Object()
                         .Add("topologyPolicy", report.topology_policy.value_or("None"))
                         .Add("resources", ResourcesJson(report.resources))
                         .AddIfAny("topologyZone", Json::ArrayOf(report.zones, ZoneJson))
                         .AddIfAny("conditions", Json::ArrayOf(report.conditions, ConditionJson))
                         .AddIfAny("nodeMetricStatus", report.metrics ? MetricsJson(*report.metrics) : Json()));
}

TaintId ReadTaintId(JsonView taint) {
  return {.key = taint["key"].String(), .qos_level = taint["qosLevel"].String(), .effect = taint["effect"].String()};
}

Condition ReadCondition(JsonView condition) {
  return {.status = condition["status"].String(),
          .reason = condition["reason"].String(),
          .message = condition["message"].String(),
          .changed_at = condition["lastHeartbeatTime"].String()};
}

}  // namespace cnr
