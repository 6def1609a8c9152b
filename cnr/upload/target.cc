#include "cnr/upload/target.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/format/merge_patch.h"
#include "cnr/conditions.h"
#include "cnr/report_json.h"
#include "cnr/taints.h"
#include "cnr/upload/metadata.h"
#include "kube/objects/taint.h"

namespace cnr {
namespace {

using Keys = std::set<std::string, std::less<>>;

constexpr const char* kMetrics = "nodeMetricStatus";

// A list that several writers share.
struct SharedList {
  const char* owned_as;  // The member of kOwnedAnnotation that lists the keys of our items.
  std::string (*key_of)(JsonView item);
  bool (*same)(JsonView live, JsonView ours);
  bool keeps_stored = false;  // A stored item has something that ours lacks.
};

std::string PropertyKey(JsonView item) { return item["propertyName"].String(); }
bool SameProperty(JsonView live, JsonView ours) { return live == ours; }

std::string ConditionKey(JsonView item) { return item["type"].String(); }
bool SameCondition(JsonView live, JsonView ours) { return SameContent(ReadCondition(live), ReadCondition(ours)); }

std::string TaintKey(JsonView item) {
  const TaintId id = InTodaysForm(ReadTaintId(item));
  return id.key + ":" + id.effect + ":" + id.qos_level;
}
bool SameTaint(JsonView live, JsonView ours) {
  return Matches(ReadTaintId(live), ReadTaintId(ours)) && live["value"].String() == ours["value"].String();
}

constexpr SharedList kProperties{.owned_as = "properties", .key_of = PropertyKey, .same = SameProperty};
constexpr SharedList kTaints{.owned_as = "taints", .key_of = TaintKey, .same = SameTaint};
constexpr SharedList kConditions{
    .owned_as = "conditions", .key_of = ConditionKey, .same = SameCondition, .keeps_stored = true};

// The key of a taint that was stored without its QoS level ends in the colon, and stands for any level.
bool HasKey(const Keys& keys, const std::string& key) {
  const auto next = keys.lower_bound(key);
  return next != keys.end() && (*next == key || (key.ends_with(':') && next->starts_with(key)));
}

Keys KeysOf(const SharedList& list, JsonView items) {
  Keys keys;
  for (const JsonView item : items.Items()) keys.insert(list.key_of(item));
  return keys;
}

Keys KeysOf(JsonView map) {
  Keys keys;
  for (const auto& [key, value] : map.Members()) keys.emplace(key);
  return keys;
}

// A damaged annotation claims nothing, and is written anew.
Keys ReadOwned(JsonView live, std::string_view kind) {
  try {
    const Json owned = Json::Parse(live["metadata"]["annotations"][kOwnedAnnotation].String("{}"));
    const auto keys = owned[kind].Strings();
    return {keys.begin(), keys.end()};
  } catch (const Error&) {
    return {};
  }
}

Json NullIfEmpty(Json value) { return value.Empty() ? Json() : std::move(value); }

// `owned` are the keys of the items that we have written before.
Json MergeList(const SharedList& list, JsonView live, JsonView ours, Keys owned) {
  owned.merge(KeysOf(list, ours));
  std::vector<JsonView> merged;
  std::vector<JsonView> live_ours;
  for (const JsonView item : live.Items()) {
    if (HasKey(owned, list.key_of(item))) {
      live_ours.push_back(item);
    } else {
      merged.push_back(item);
    }
  }
  bool changed = false;
  for (const JsonView item : ours.Items()) {
    const auto same = std::ranges::find_if(live_ours, [&](JsonView stored) { return list.same(stored, item); });
    if (same == live_ours.end()) {
      changed = true;
      merged.push_back(item);
    } else {
      merged.push_back(list.keeps_stored ? *same : item);
      live_ours.erase(same);
    }
  }
  // Another writer's order is no reason to write.
  if (!changed && live_ours.empty()) return Json(live);
  std::ranges::stable_sort(merged, {}, list.key_of);
  return NullIfEmpty(Json::ArrayOf(merged, [](JsonView item) { return Json(item); }));
}

// A taint that was stored without its QoS level shows that the CRD is that of 2023, whose consumers know only the old
// effect. The level is sent all the same: a newer CRD then stores it, and the taint returns to today's form.
Json InStoredForm(JsonView live, JsonView ours) {
  const std::vector<JsonView> stored = live.Items();
  return Json::ArrayOf(ours.Items(), [&](JsonView taint) {
    const TaintId id = ReadTaintId(taint);
    const bool pruned = std::ranges::any_of(stored, [&](JsonView other) {
      return !other["qosLevel"].Exists() && Matches(InTodaysForm(ReadTaintId(other)), id);
    });
    if (!pruned || id.qos_level != kReclaimedLevel || id.effect != kube::kNoSchedule) return Json(taint);
    return ApplyMergePatch(taint, Json::Object().Add("effect", kOldReclaimedEffect).View());
  });
}

// Headroom that is no longer measured may no longer exist, so it is no part of a last good value.
Json WithoutHeadroom(JsonView value) {
  if (value.IsArray()) return Json::ArrayOf(value.Items(), WithoutHeadroom);
  if (!value.IsObject()) return Json(value);
  Json object = Json::Object();
  for (const auto& [key, member] : value.Members()) {
    if (key != kube::kReclaimedCpu && key != kube::kReclaimedMemory) object.Add(key, WithoutHeadroom(member));
  }
  return object;
}

// Where we have never reported it, it is another writer's.
JsonView MetricsTarget(JsonView live, const Json& ours) {
  const JsonView reported = ours["status"][kMetrics];
  return reported.Exists() || ReadOwned(live, "fields").contains(kMetrics) ? reported : live["status"][kMetrics];
}

// `field` is "labels" or "annotations".
StringMap MergeMap(const char* field, JsonView live, const Json& ours) {
  const Keys owned = ReadOwned(live, field);
  StringMap merged = ours["metadata"][field].StringsByKey();
  for (const auto& [key, value] : live["metadata"][field].Members()) {
    if (!owned.contains(key)) merged.emplace(key, value.String());
  }
  return merged;
}

Json OwnedJson(JsonView live, const Json& ours) {
  // Conditions go in a later request than the annotation, so one stays listed until it has really gone.
  Keys conditions = KeysOf(kConditions, ours["status"]["conditions"]);
  const Keys stored = KeysOf(kConditions, live["status"]["conditions"]);
  for (const std::string& type : ReadOwned(live, kConditions.owned_as)) {
    if (stored.contains(type)) conditions.insert(type);
  }
  const bool has_metrics = ours["status"][kMetrics].Exists() ||
                           (live["status"][kMetrics].Exists() && ReadOwned(live, "fields").contains(kMetrics));
  return Json::Object()
      .AddIfAny("annotations", Json::ArrayOf(KeysOf(ours["metadata"]["annotations"])))
      .AddIfAny(kConditions.owned_as, Json::ArrayOf(conditions))
      .AddIfAny("fields", has_metrics ? Json::ArrayOf(std::vector{kMetrics}) : Json())
      .AddIfAny("labels", Json::ArrayOf(KeysOf(ours["metadata"]["labels"])))
      .AddIfAny(kProperties.owned_as, Json::ArrayOf(KeysOf(kProperties, ours["spec"]["nodeResourceProperties"])))
      .AddIfAny(kTaints.owned_as, Json::ArrayOf(KeysOf(kTaints, ours["spec"]["taints"])));
}

Json MetadataTarget(const StringMap& labels, const StringMap& annotations, Json owners) {
  return Json::Object()
      .Add("labels", NullIfEmpty(Json::ObjectOf(labels)))
      .Add("annotations", NullIfEmpty(Json::ObjectOf(annotations)))
      .Add("ownerReferences", std::move(owners));
}

Json SpecTarget(JsonView live, const Json& ours) {
  const JsonView spec = live["spec"];
  const Json taints = InStoredForm(spec["taints"], ours["spec"]["taints"]);
  return Json::Object()
      .Add("nodeResourceProperties",
           MergeList(kProperties, spec["nodeResourceProperties"], ours["spec"]["nodeResourceProperties"],
                     ReadOwned(live, kProperties.owned_as)))
      .Add("taints", MergeList(kTaints, spec["taints"], taints.View(), ReadOwned(live, kTaints.owned_as)));
}

Json StatusTarget(JsonView live, const DesiredObject& desired) {
  const JsonView stored = live["status"];
  const JsonView ours = desired.object["status"];
  const bool keep_last_good = desired.allocations_unknown && stored["topologyZone"].Exists();
  const Json last_good = keep_last_good ? WithoutHeadroom(stored) : Json();
  const JsonView status = keep_last_good ? last_good.View() : ours;
  const bool keep_policy = desired.policy_unknown && stored["topologyPolicy"].Exists();
  return Json::Object()
      .Add("topologyPolicy", Json(keep_policy ? stored["topologyPolicy"] : status["topologyPolicy"]))
      .Add("resources", Json(status["resources"]))
      .Add("topologyZone", Json(status["topologyZone"]))
      .Add("conditions",
           MergeList(kConditions, stored["conditions"], ours["conditions"], ReadOwned(live, kConditions.owned_as)))
      .Add(kMetrics, Json(MetricsTarget(live, desired.object)));
}

}  // namespace

Json Target(JsonView live, const DesiredObject& desired) {
  const Json& ours = desired.object;
  StringMap annotations = MergeMap("annotations", live, ours);
  annotations[kOwnedAnnotation] = OwnedJson(live, ours).Dump();
  return Json::Object()
      .Add("metadata", MetadataTarget(MergeMap("labels", live, ours), annotations, OwnerReferences(live, desired)))
      .Add("spec", SpecTarget(live, ours))
      .Add("status", StatusTarget(live, desired));
}

Json TargetWithoutOurs(JsonView live, Json status) {
  const DesiredObject left{.object = Json::Object().Add("status", std::move(status))};
  StringMap annotations = MergeMap("annotations", live, left.object);
  annotations.erase(kOwnedAnnotation);
  Json owners(live["metadata"]["ownerReferences"]);
  return Json::Object()
      .Add("metadata", MetadataTarget(MergeMap("labels", live, left.object), annotations, std::move(owners)))
      .Add("spec", SpecTarget(live, left.object))
      .Add("status", StatusTarget(live, left));
}

}  // namespace cnr
