#include "cnr/report.h"

#include "cnr/conditions.h"
#include "cnr/merge.h"
#include "cnr/report_json.h"
#include "cnr/taints.h"
#include "tests/unit/support/values.h"

namespace cnr {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

Zone& Numa(Report& report, const std::string& name = "0") {
  return report.zones[{"Socket", "0"}].children[{"Numa", name}];
}

TaintId Busy(const std::string& qos_level = "reclaimed_cores", const std::string& effect = "NoSchedule") {
  return {"node.katalyst.kubewharf.io/busy", qos_level, effect};
}

TEST(Merge, JoinsZonesAtEveryLevelKeepingTheFirstValueAndNeverSumming) {
  Report first;
  Numa(first) = {.resources = {.capacity = Amounts("cpu: 8")},
                 .attributes = {{"a", "first"}},
                 .allocations = {{"ns/web/1", Amounts("cpu: 2")}},
                 .siblings = {{{"Numa", "1"}, {{"a", "first"}}}}};
  Numa(first).children[{"GPU", "g"}].attributes = {{"a", "first"}};
  Report second;
  Numa(second) = {.resources = {Amounts("cpu: 4, gpu: 1"), Amounts("gpu: 1")},
                  .attributes = {{"a", "second"}, {"b", "second"}},
                  .allocations = {{"ns/web/1", Amounts("cpu: 3, gpu: 1")}, {"ns/db/2", Amounts("cpu: 1")}},
                  .siblings = {{{"Numa", "1"}, {{"a", "second"}, {"b", "second"}}}, {{"Numa", "2"}, {}}}};
  Numa(second).children[{"GPU", "g"}].attributes = {{"a", "second"}, {"b", "second"}};
  Numa(second, "1");

  Merge(first, second);
  const Zone& zone = Numa(first);
  const Strings both = {{"a", "first"}, {"b", "second"}};
  EXPECT_EQ(zone.resources.capacity, Amounts("cpu: 8, gpu: 1"));
  EXPECT_EQ(zone.resources.allocatable, Amounts("gpu: 1"));
  EXPECT_EQ(zone.attributes, both);
  EXPECT_THAT(zone.allocations,
              ElementsAre(Pair("ns/db/2", Amounts("cpu: 1")), Pair("ns/web/1", Amounts("cpu: 2, gpu: 1"))));
  EXPECT_EQ(zone.siblings.size(), 2);
  EXPECT_EQ(zone.siblings.at({"Numa", "1"}), both);
  EXPECT_EQ(zone.children.at({"GPU", "g"}).attributes, both);
  EXPECT_EQ(first.zones.at({"Socket", "0"}).children.size(), 2);
}

Report Saying(const std::string& word) {
  return {.labels = {{"key", word}},
          .annotations = {{"key", word}},
          .properties = {{"key", {.values = {word}}}},
          .taints = {{Busy(), word}},
          .topology_policy = word,
          .resources = {.capacity = Amounts("cpu: 1")},
          .conditions = {{"Ready", {"True", word}}}};
}

TEST(Merge, KeepsTheFirstOfEveryNodeLevelValue) {
  Report merged;
  Merge(merged, Saying("first"));
  Merge(merged, Saying("second"));
  EXPECT_EQ(merged, Saying("first"));
}

TEST(Merge, KeepsAbsentAndEmptyListsApart) {
  Report merged;
  Merge(merged, {.resources = {.allocatable = Amounts("")}});
  EXPECT_EQ(merged.resources.capacity, std::nullopt);
  EXPECT_EQ(merged.resources.allocatable, Amounts(""));
}

TEST(Merge, UnknownAllocationsStayUnknown) {
  Report merged;
  Merge(merged, {.allocations_unknown = true});
  Merge(merged, {});
  EXPECT_TRUE(merged.allocations_unknown);
}

TEST(Conditions, SettingTheSameContentKeepsTheTime) {
  Conditions conditions;
  EXPECT_EQ(GetCondition(conditions, "Ready"), nullptr);
  EXPECT_TRUE(SetCondition(conditions, "Ready", {"True", "Up", "fine", "then"}));
  EXPECT_FALSE(SetCondition(conditions, "Ready", {"True", "Up", "fine", "now"}));
  EXPECT_EQ(GetCondition(conditions, "Ready"), &conditions.at("Ready"));
  EXPECT_EQ(conditions.at("Ready").changed_at, "then");
  EXPECT_TRUE(SetCondition(conditions, "Ready", {"True", "Up", "better", "now"}));
  EXPECT_EQ(conditions.at("Ready").changed_at, "now");
}

TEST(Conditions, OnlyChangedOnesAreStampedAnew) {
  Conditions conditions = {{"Same", {"True"}}, {"Changed", {"False"}}, {"New", {"True"}}};
  StampConditions(conditions, {{"Same", {"True", "", "", "then"}}, {"Changed", {"True", "", "", "then"}}}, "now");
  EXPECT_EQ(conditions.at("Same").changed_at, "then");
  EXPECT_EQ(conditions.at("Changed").changed_at, "now");
  EXPECT_EQ(conditions.at("New").changed_at, "now");
}

TEST(Taints, AreIdentifiedByKeyEffectAndQosLevel) {
  EXPECT_TRUE(Matches(Busy(), Busy()));
  EXPECT_TRUE(Matches(Busy(), Busy("")));
  EXPECT_TRUE(Matches(Busy(""), Busy()));
  EXPECT_FALSE(Matches(Busy(), Busy("shared_cores")));
  EXPECT_FALSE(Matches(Busy(), Busy("reclaimed_cores", "NoExecute")));
  EXPECT_FALSE(Matches(Busy(), {"other", "reclaimed_cores", "NoSchedule"}));
}

TEST(Taints, AddUpdateAndRemoveSayWhetherAnythingChanged) {
  Taints taints;
  EXPECT_TRUE(AddOrUpdateTaint(taints, Busy(), "one"));
  EXPECT_FALSE(AddOrUpdateTaint(taints, Busy(), "one"));
  EXPECT_TRUE(AddOrUpdateTaint(taints, Busy(), "two"));
  EXPECT_THAT(taints, ElementsAre(Pair(Busy(), "two")));
  EXPECT_FALSE(RemoveTaint(taints, Busy("shared_cores")));
  EXPECT_TRUE(RemoveTaint(taints, Busy()));
  EXPECT_THAT(taints, IsEmpty());
}

TEST(Taints, AKeyWithoutOurPrefixIsRefused) {
  Taints taints;
  EXPECT_THAT(FailureOf([&] { AddOrUpdateTaint(taints, {"example.com/busy", "shared_cores", "NoSchedule"}, ""); }),
              HasSubstr("node.katalyst.kubewharf.io/"));
  EXPECT_THAT(taints, IsEmpty());
}

TEST(ToJson, WritesKatalystsFormatWithNamesSortedAsText) {
  Report report{.labels = {{"tier", "gold"}},
                .properties = {{"numa", {.quantity = kube::Quantity::Count(2)}}, {"cis", {.values = {"avx2"}}}},
                .taints = {{Busy(), "high"}},
                .topology_policy = "RestrictedPodLevel",
                .resources = {.capacity = Amounts("memory: 1.5Gi")},
                .conditions = {{"Ready", {"True", "Up", "fine", "2030-01-01T00:00:00Z"}}}};
  Numa(report, "2") = {.resources = {Amounts("cpu: 8"), Amounts("cpu: 7.5")},
                       .attributes = {{"b", "a"}, {"a", "z"}},
                       .allocations = {{"ns/web/1", Amounts("cpu: 2")}},
                       .siblings = {{{"Numa", "10"}, {}}}};
  Numa(report, "10").resources = {Amounts(""), Amounts("")};
  EXPECT_THAT(ToJson(report, "worker"), IsJson(R"(
apiVersion: node.katalyst.kubewharf.io/v1alpha1
kind: CustomNodeResource
metadata: {name: worker, labels: {tier: gold}}
spec:
  nodeResourceProperties:
  - {propertyName: cis, propertyValues: [avx2]}
  - {propertyName: numa, propertyQuantity: "2"}
  taints:
  - {key: node.katalyst.kubewharf.io/busy, value: high, effect: NoSchedule, qosLevel: reclaimed_cores}
status:
  topologyPolicy: RestrictedPodLevel
  resources: {capacity: {memory: 1536Mi}}
  conditions:
  - {type: Ready, status: "True", reason: Up, message: fine, lastHeartbeatTime: "2030-01-01T00:00:00Z"}
  topologyZone:
  - type: Socket
    name: "0"
    resources: {}
    children:
    - {type: Numa, name: "10", resources: {capacity: {}, allocatable: {}}}
    - type: Numa
      name: "2"
      resources: {capacity: {cpu: "8"}, allocatable: {cpu: 7500m}}
      attributes: [{name: a, value: z}, {name: b, value: a}]
      allocations: [{consumer: ns/web/1, requests: {cpu: "2"}}]
      siblings: [{type: Numa, name: "10"}])"));
}

}  // namespace
}  // namespace cnr
