#include "base/format/merge_patch.h"
#include "cnr/upload/cnr_kind.h"
#include "cnr/upload/nrt.h"
#include "tests/unit/support/values.h"

namespace cnr {
namespace {

Json Edited(const Json& object, std::string_view patch) { return ApplyMergePatch(object.View(), Yaml(patch).View()); }

bool IsShared(const ObjectKind& kind, const Json& live) {
  return kind.has_others(live.View(), kind.withdrawn_target(live.View()).View());
}

Json PublishedCnr() {
  const Report report{.labels = {{"ours", "a"}}, .zones = {{{"Socket", "0"}, {}}}, .conditions = {{"Ours", {"True"}}}};
  return Edited(Target({}, {.object = ToJson(report, "worker"), .node_uid = "uid"}),
                "metadata: {managedFields: [{manager: cnr-agent, fieldsV1: {'f:status': {'f:topologyZone': {}}}}]}");
}

Json PublishedNrt() {
  return Yaml(R"(
metadata: {managedFields: [{manager: cnr-agent, fieldsV1: {'f:zones': {}}}]}
attributes: [{name: topologyManagerPolicy, value: none}]
zones: [{name: node-0}])");
}

TEST(Withdrawal, LeavesNothingOfAnObjectThatIsAllOurs) {
  for (const auto& [kind, live] : {std::pair(&kCnrKind, PublishedCnr()), std::pair(&kNrtKind, PublishedNrt())}) {
    EXPECT_TRUE(kind->has_ours(live.View())) << kind->name;
    EXPECT_FALSE(IsShared(*kind, live)) << kind->name;
    const Json after = ApplyMergePatch(live.View(), kind->withdrawn_target(live.View()).View());
    EXPECT_FALSE(kind->has_ours(after.View())) << kind->name;
  }
}

TEST(Withdrawal, AnyOtherWritersFieldKeepsTheCnr) {
  for (const char* edit : {"metadata: {labels: {theirs: b}}", "metadata: {finalizers: [theirs]}",
                           "spec: {taints: [{key: theirs, effect: NoExecute}]}",
                           "status: {topologyPolicy: NumericPodLevel}", "metadata: {managedFields: []}"})
    EXPECT_TRUE(IsShared(kCnrKind, Edited(PublishedCnr(), edit))) << edit;
}

TEST(Withdrawal, AnyOtherWritersFieldKeepsTheNrt) {
  for (const char* edit : {"metadata: {labels: {theirs: b}}", "metadata: {annotations: {theirs: b}}",
                           "metadata: {finalizers: [theirs]}", "attributes: [{name: theirs, value: b}]"})
    EXPECT_TRUE(IsShared(kNrtKind, Edited(PublishedNrt(), edit))) << edit;
}

TEST(Withdrawal, AnNrtWhoseZonesAnotherWroteIsNotOurs) {
  const Json live = Edited(PublishedNrt(), "metadata: {managedFields: [{manager: other, fieldsV1: {'f:zones': {}}}]}");
  EXPECT_FALSE(kNrtKind.has_ours(live.View()));
}

}  // namespace
}  // namespace cnr
