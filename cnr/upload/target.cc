#include "cnr/upload/target.h"

#include <algorithm>
#include <set>

#include "base/format/merge_patch.h"
#include "cnr/conditions.h"
#include "cnr/report_json.h"
#include "cnr/taints.h"
#include "kube/objects/taint.h"

namespace cnr {
namespace {

using Keys = std::set<std::string, std::less<>>;

constexpr const char* kMetrics = "nodeMetricStatus";

// A list that several writers share.
struct SharedList {
  std::string (*key_of)(JsonView item);
  bool (*same)(JsonView live, JsonView ours);
  bool keeps_stored = false;  // A stored item has something that ours lacks.
};

const SharedList kProperties = {[](JsonView item) { return item["propertyName"].String(); },
                                [](JsonView live, JsonView ours) { return live == ours; }};

const SharedList kConditions = {
    [](JsonView item) { return item["type"].String(); },
    [](JsonView live, JsonView ours) { return SameContent(ReadCondition(live), ReadCondition(ours)); }, true};

const SharedList kTaints = {[](JsonView item) {
                              const TaintId id = InTodaysForm(ReadTaintId(item));
                              return id.key + ":" + id.effect + ":" + id.qos_level;
                            },
                            [](JsonView live, JsonView ours) {
                              return Matches(ReadTaintId(live), ReadTaintId(ours)) &&
                                     live["value"].String() == ours["value"].String();
                            }};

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
  } catch (const std::runtime_error&) {
    return {};
  }
}

Json NullIfEmpty(Json value) { return value.Empty() ? Json() : std::move(value); }

Json MergeList(const SharedList& list, JsonView live, JsonView ours, Keys owned) {
  owned.merge(KeysOf(list, ours));
  std::vector<JsonView> merged;
  std::vector<JsonView> live_ours;
  for (const JsonView item : live.Items()) (HasKey(owned, list.key_of(item)) ? live_ours : merged).push_back(item);
  bool changed = false;
  for (const JsonView item : ours.Items()) {
    const auto same = std::ranges::find_if(live_ours, [&](JsonView stored) { return list.same(stored, item); });
    changed = changed || same == live_ours.end();
    merged.push_back(same != live_ours.end() && list.keeps_stored ? *same : item);
    if (same != live_ours.end()) live_ours.erase(same);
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

StringMap MergeMap(JsonView live, JsonView ours, const Keys& owned) {
  StringMap merged = ours.StringsByKey();
  for (const auto& [key, value] : live.Members()) {
    if (!owned.contains(key)) merged.emplace(key, value.String());
  }
  return merged;
}

Json OwnedJson(JsonView live, const Json& ours) {
  // Conditions go in a later request than the annotation, so one stays listed until it has really gone.
  Keys conditions = KeysOf(kConditions, ours["status"]["conditions"]);
  const Keys stored = KeysOf(kConditions, live["status"]["conditions"]);
  for (const std::string& type : ReadOwned(live, "conditions")) {
    if (stored.contains(type)) conditions.insert(type);
  }
  const bool has_metrics = ours["status"][kMetrics].Exists() ||
                           (live["status"][kMetrics].Exists() && ReadOwned(live, "fields").contains(kMetrics));
  return Json::Object()
      .AddIfAny("annotations", Json::ArrayOf(KeysOf(ours["metadata"]["annotations"])))
      .AddIfAny("conditions", Json::ArrayOf(conditions))
      .AddIfAny("fields", has_metrics ? Json::ArrayOf(std::vector{kMetrics}) : Json())
      .AddIfAny("labels", Json::ArrayOf(KeysOf(ours["metadata"]["labels"])))
      .AddIfAny("properties", Json::ArrayOf(KeysOf(kProperties, ours["spec"]["nodeResourceProperties"])))
      .AddIfAny("taints", Json::ArrayOf(KeysOf(kTaints, ours["spec"]["taints"])));
}

}  // namespace

Json OwnerReferences(JsonView live, const Wish& wish) {
  if (wish.withdrawing) return Json(live);
  Json owners = Json::Array();
  bool controlled = false;
  for (const JsonView owner : live.Items()) {
    if (owner["uid"].String() == wish.node_uid) return Json(live);
    if (owner["kind"].String() == "Node") continue;  // One of the same name that has since been deleted.
    controlled = controlled || owner["controller"].Bool();
    owners.Push(Json(owner));
  }
  owners.Push(Json::Object()
                  .Add("apiVersion", "v1")
                  .Add("kind", "Node")
                  .Add("name", Json(wish.object["metadata"]["name"]))
                  .Add("uid", wish.node_uid)
                  .Add("controller", !controlled)
                  .Add("blockOwnerDeletion", true));
  return owners;
}

Json Target(JsonView live, const Wish& wish) {
  const Json& ours = wish.object;
  const auto map = [&](const char* kind) {
    return MergeMap(live["metadata"][kind], ours["metadata"][kind], ReadOwned(live, kind));
  };
  const auto list = [&](const SharedList& shape, const char* section, const char* field, const char* kind) {
    return MergeList(shape, live[section][field], ours[section][field], ReadOwned(live, kind));
  };
  StringMap annotations = map("annotations");
  annotations[kOwnedAnnotation] = OwnedJson(live, ours).Dump();
  if (wish.withdrawing) annotations.erase(kOwnedAnnotation);
  const bool keep_last_good = wish.allocations_unknown && live["status"]["topologyZone"].Exists();
  const Json last_good = keep_last_good ? WithoutHeadroom(live["status"]) : Json();
  const JsonView status = keep_last_good ? last_good.View() : ours["status"];
  const bool keep_policy = wish.policy_unknown && live["status"]["topologyPolicy"].Exists();
  const Json taints = InStoredForm(live["spec"]["taints"], ours["spec"]["taints"]);
  return Json::Object()
      .Add("metadata", Json::Object()
                           .Add("labels", NullIfEmpty(Json::ObjectOf(map("labels"))))
                           .Add("annotations", NullIfEmpty(Json::ObjectOf(annotations)))
                           .Add("ownerReferences", OwnerReferences(live["metadata"]["ownerReferences"], wish)))
      .Add("spec",
           Json::Object()
               .Add("nodeResourceProperties", list(kProperties, "spec", "nodeResourceProperties", "properties"))
               .Add("taints", MergeList(kTaints, live["spec"]["taints"], taints.View(), ReadOwned(live, "taints"))))
      .Add("status", Json::Object()
                         .Add("topologyPolicy", Json((keep_policy ? live["status"] : status)["topologyPolicy"]))
                         .Add("resources", Json(status["resources"]))
                         .Add("topologyZone", Json(status["topologyZone"]))
                         .Add("conditions", list(kConditions, "status", "conditions", "conditions"))
                         .Add(kMetrics, Json(MetricsTarget(live, ours))));
}

}  // namespace cnr
