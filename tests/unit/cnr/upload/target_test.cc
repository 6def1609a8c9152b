#include "cnr/upload/target.h"

#include "base/format/merge_patch.h"
#include "cnr/report_json.h"
#include "cnr/upload/differences.h"
#include "cnr/upload/patcher.h"
#include "tests/unit/support/values.h"

namespace cnr {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

Report Ours() {
  return {.labels = {{"ours", "a"}},
          .annotations = {{"ours", "a"}},
          .properties = {{"ours", {.values = {"a"}}}},
          .taints = {{{"ours", "shared_cores", "NoSchedule"}, ""}},
          .zones = {{{"Socket", "0"}, {}}},
          .conditions = {{"Ours", {"True", "", "", "then"}}}};
}

Json Foreign() {
  return Yaml(R"(
metadata: {labels: {theirs: b}, annotations: {theirs: b}}
spec:
  nodeResourceProperties: [{propertyName: theirs, extra: b}]
  taints: [{key: theirs, effect: NoExecute, timeAdded: then}]
status:
  conditions: [{type: Theirs, status: "False"}]
  topologyZone: [{type: Socket, name: "9"}]
  nodeMetricStatus: {updateTime: then})");
}

Json TargetFor(const Json& live, const Report& report) {
  return Target(live.View(), {ToJson(report, "worker"), "node-uid", report.allocations_unknown});
}

Json Patched(const Json& live, const Json& patch) { return ApplyMergePatch(live.View(), patch.View()); }

// The object after the agent has written to it.
Json Written(const Json& live, const Report& report) {
  const Json target = TargetFor(live, report);
  Json result = live;
  for (const Part part : {Part::kObject, Part::kStatus}) {
    if (const Json patch = Patcher().Patch(part, live.View(), target.View()); !patch.Empty()) {
      result = Patched(result, patch);
    }
  }
  return result;
}

TEST(Target, AddsOursBesideOtherWritersEntriesButOwnsTheZones) {
  const Json live = Written(Foreign(), Ours());
  EXPECT_THAT(live["metadata"]["labels"], IsJson("{ours: a, theirs: b}"));
  EXPECT_EQ(live["metadata"]["annotations"]["ours"].String(), "a");
  EXPECT_EQ(live["metadata"]["annotations"]["theirs"].String(), "b");
  EXPECT_THAT(live["spec"], IsJson(R"(
nodeResourceProperties: [{propertyName: ours, propertyValues: [a]}, {propertyName: theirs, extra: b}]
taints: [{key: ours, effect: NoSchedule, qosLevel: shared_cores}, {key: theirs, effect: NoExecute, timeAdded: then}])"));
  EXPECT_THAT(live["status"], IsJson(R"(
conditions: [{type: Ours, status: "True", lastHeartbeatTime: then}, {type: Theirs, status: "False"}]
topologyPolicy: None
resources: {}
topologyZone: [{type: Socket, name: "0", resources: {}}]
nodeMetricStatus: {updateTime: then})"));
  EXPECT_EQ(Written(live, Ours()), live);
}

TEST(Target, RemovesWhatWeWroteAndNoLongerReport) {
  const Json live = Written(Written(Foreign(), Ours()), {});
  const Json foreign = Foreign();
  EXPECT_THAT(live["metadata"]["labels"], IsJson("theirs: b"));
  EXPECT_FALSE(live["metadata"]["annotations"]["ours"].Exists());
  EXPECT_EQ(live["metadata"]["annotations"]["theirs"].String(), "b");
  EXPECT_EQ(live["spec"], foreign["spec"]);
  EXPECT_EQ(live["status"]["conditions"], foreign["status"]["conditions"]);
}

TEST(Target, AConditionStaysOursUntilItHasLeftTheStatus) {
  const auto owned = [](const Json& object) { return object["metadata"]["annotations"][kOwnedAnnotation].String(); };
  const Json live = Written({}, Ours());
  EXPECT_THAT(owned(TargetFor(live, {})), HasSubstr("Ours"));
  EXPECT_THAT(owned(TargetFor(Written(live, {}), {})), Not(HasSubstr("Ours")));
}

TEST(Target, LeavesAnotherWritersTaintOfTheSameKeyAlone) {
  const Json foreign = Yaml("spec: {taints: [{key: ours, effect: NoSchedule, qosLevel: reclaimed_cores}]}");
  const Json live = Written(foreign, Ours());
  EXPECT_EQ(live["spec"]["taints"].Items().size(), 2);
  EXPECT_EQ(Written(live, {})["spec"], foreign["spec"]);
}

TEST(Target, KnowsOurTaintWhereTheCrdDropsItsQosLevel) {
  const Json live = Patched(Written({}, Ours()), Yaml("spec: {taints: [{key: ours, effect: NoSchedule}]}"));
  EXPECT_EQ(Written(live, Ours()), live);
  EXPECT_FALSE(Written(live, {})["spec"]["taints"].Exists());
}

TEST(Target, AnotherOrderOrTimeIsNoReasonToWrite) {
  const Json live = Patched(Written({}, Ours()), Yaml(R"(
status: {conditions: [{type: Theirs, status: "True"}, {type: Ours, status: "True", lastHeartbeatTime: earlier}]})"));
  EXPECT_EQ(Written(live, Ours()), live);
}

TEST(Target, ADamagedRecordOfOwnershipClaimsNothing) {
  for (const char* damaged : {"{", R"({"labels": 1})", "[]"}) {
    const Json annotations = Json::Object().Add("annotations", Json::Object().Add(kOwnedAnnotation, damaged));
    const Json live = Written(Patched(Foreign(), Json::Object().Add("metadata", annotations)), Ours());
    EXPECT_THAT(Written(live, {})["metadata"]["labels"], IsJson("theirs: b")) << damaged;
  }
}

TEST(Target, KeepsThePublishedZonesWhileAllocationsAreUnknown) {
  Report report = Ours();
  report.allocations_unknown = true;
  const Json live = Written(Foreign(), report);
  EXPECT_THAT(live["status"]["topologyZone"], IsJson("[{type: Socket, name: '9'}]"));
  EXPECT_EQ(live["status"]["conditions"].Items().size(), 2);
  EXPECT_THAT(Written({}, report)["status"]["topologyZone"], IsJson("[{type: Socket, name: '0', resources: {}}]"));
}

TEST(Target, TheNodeOwnsTheObject) {
  const std::string node = "apiVersion: v1, kind: Node, name: worker, uid: node-uid, blockOwnerDeletion: false";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"[]", "[{controller: true, " + node + "}]"},
      {"[{kind: Node, uid: deleted, controller: true}]", "[{controller: true, " + node + "}]"},
      {"[{kind: Node, uid: node-uid}]", "[{kind: Node, uid: node-uid}]"},
      {"[{kind: Pool, uid: p, controller: true}]",
       "[{kind: Pool, uid: p, controller: true}, {controller: false, " + node + "}]"},
  };
  for (const auto& [before, after] : cases) {
    EXPECT_THAT(Written(Yaml("metadata: {ownerReferences: " + before + "}"), {})["metadata"]["ownerReferences"],
                IsJson(after));
  }
}

TEST(Patcher, SendsOnlyWhatDiffersInEachPartGuardedByTheVersion) {
  const Json live =
      Yaml("{metadata: {resourceVersion: '7', labels: {a: a, b: b}}, spec: {taints: [1]}, status: {p: 1, q: 1}}");
  const Json target = Yaml("{metadata: {labels: {a: a, c: c}}, spec: {taints: null}, status: {p: 1, q: 2}}");
  EXPECT_THAT(Patcher().Patch(Part::kObject, live.View(), target.View()),
              IsJson("{metadata: {resourceVersion: '7', labels: {b: null, c: c}}, spec: {taints: null}}"));
  EXPECT_THAT(Patcher().Patch(Part::kStatus, live.View(), target.View()),
              IsJson("{metadata: {resourceVersion: '7'}, status: {q: 2}}"));
  EXPECT_EQ(Patcher().Patch(Part::kStatus, live.View(), live.View()), Json());
}

TEST(Patcher, AcceptsWhatTheServerMadeOfAFieldUntilEitherSideChanges) {
  const Json sent = Yaml("status: {zones: [{name: a, pruned: 1}]}");
  const Json stored = Yaml("status: {zones: [{name: a, defaulted: 1}]}");
  const Json other = Yaml("status: {zones: [{name: b}]}");
  Patcher patcher;
  patcher.Learn(Part::kStatus, sent.View(), stored.View());
  EXPECT_EQ(patcher.Patch(Part::kStatus, stored.View(), sent.View()), Json());
  EXPECT_EQ(patcher.Patch(Part::kStatus, stored.View(), other.View())["status"], other["status"]);
  EXPECT_EQ(patcher.Patch(Part::kStatus, other.View(), sent.View())["status"], sent["status"]);
}

std::vector<std::string> Between(std::string_view live, std::string_view ours) {
  std::vector<std::string> lines;
  for (const Difference& difference : Differences(Yaml(live).View(), Yaml(ours).View())) {
    lines.push_back(difference.path + " " + difference.live.value_or("-") + " " + difference.ours.value_or("-"));
  }
  return lines;
}

TEST(Differences, PairsItemsByIdentityAndComparesQuantitiesByValue) {
  EXPECT_THAT(
      Between("status: {zones: [{type: Numa, name: '1', cpu: '7', memory: 1Gi}, {type: Numa, name: '0'}]}",
              "status: {zones: [{type: Numa, name: '0'}, {type: Numa, name: '1', cpu: '8', memory: '1073741824'}]}"),
      ElementsAre("status.zones[Numa/1].cpu 7 8"));
}

TEST(Differences, AnItemThatOneSideLacksIsOneDifference) {
  EXPECT_THAT(Between("status: {zones: [{name: a, cpu: 1}]}", "status: {zones: [{name: b, cpu: 2}]}"),
              ElementsAre(R"(status.zones[a] {"name":"a","cpu":1} -)", R"(status.zones[b] - {"name":"b","cpu":2})"));
}

TEST(Differences, IgnoresTimesAndFieldsThatWeDoNotWrite) {
  EXPECT_THAT(Between("status: {conditions: [{type: A, lastHeartbeatTime: then}], nodeMetricStatus: {a: 1}}",
                      "status: {conditions: [{type: A, lastHeartbeatTime: now}]}"),
              IsEmpty());
}

}  // namespace
}  // namespace cnr
