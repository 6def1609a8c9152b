#include "fleet/saved_fleet.h"

#include "snapshot/format/snapshot_json.h"
#include "tests/unit/support/fleets.h"
#include "tests/unit/support/temp_folder.h"

namespace fleet {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class SavedFleetTest : public testing::Test {
 protected:
  static Json SnapshotOf(const std::string& name, int64_t second = 0) {
    snapshot::Snapshot description = Named(name, TestNode()).Description();
    description.taken = WallTime(std::chrono::seconds(second));
    return snapshot::ToJson(description);
  }

  // Each node's name, or why it is unknown.
  std::vector<std::string> Rows() {
    const Fleet nodes = ReadSavedFleet({folder_.path()});
    std::vector<std::string> rows;
    Fleet::Roll roll = nodes.ForEach([](size_t, const Member&) {});
    for (const size_t position : roll.positions) {
      const Member member = nodes.Load(position);
      rows.push_back(member.known() ? member.name : member.unknown.Text());
    }
    notes_ = std::move(roll.notes);
    return rows;
  }

  void Save(const std::string& file, const Fleet& nodes, const Selection& selection = {}) {
    std::string list;
    WriteSavedFleet(nodes, selection, [&](const std::string& piece) { list += piece; });
    folder_.Write(file, list);
  }

  TempFolder folder_;
  std::vector<std::string> notes_;
};

TEST_F(SavedFleetTest, TakesSingleSnapshotsListsAndStreamsInAnyForm) {
  const auto list_of = [](const char* name) {
    return Json::Object().Add("items", Json::Array({SnapshotOf(name)})).Add("kind", "List");
  };
  folder_.Write("a.json", "\xef\xbb\xbf" + SnapshotOf("a").Dump());
  folder_.Write("b.json", list_of("b").Dump());
  folder_.Write("c.yaml", ToYaml(list_of("c").View()));
  folder_.Write("d.json", SnapshotOf("d1").Dump() + "\n" + SnapshotOf("d2").Dump());
  folder_.Write("e.yml", "---\n" + ToYaml(SnapshotOf("e1").View()) + "---\n" + ToYaml(SnapshotOf("e2").View()));
  folder_.Write("notes.txt", "not a snapshot");
  EXPECT_THAT(Rows(), ElementsAre("a", "b", "c", "d1", "d2", "e1", "e2"));
}

TEST_F(SavedFleetTest, ABadFileOrItemIsARowAndFailsNoOther) {
  folder_.Write("1.json", "");
  folder_.Write("2.json", SnapshotOf("cut").Dump().substr(0, 100));
  folder_.Write("3.json", R"({"items": [{"kind": "Pod"}, )" + SnapshotOf("good").Dump() + "]}");
  folder_.Write("4.yaml", "kind: NodeTemplate");
  EXPECT_THAT(Rows(), ElementsAre(HasSubstr("it has no snapshot"), HasSubstr("not valid JSON"),
                                  HasSubstr("must be NodeSnapshot"), HasSubstr("give it with --template"), "good"));
}

TEST_F(SavedFleetTest, OfTwoSnapshotsOfANodeOnlyTheNewerCounts) {
  folder_.Write("today.json", SnapshotOf("a", 2).Dump());
  folder_.Write("before.json", SnapshotOf("a", 1).Dump());
  EXPECT_THAT(Rows(), ElementsAre("a"));
  EXPECT_THAT(notes_, ElementsAre(HasSubstr("before.json is left out")));
}

TEST_F(SavedFleetTest, NodesThatAListLeavesOutStillCountForAffinity) {
  const TestPod loner = TestPod().Named("loner").Spec(
      "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, "
      "labelSelector: {}}]}}");
  const Fleet live =
      FleetOf({Named("a", TestNode(), {{"zone", "z"}}), Named("b", TestNode(), {{"zone", "z"}}).Run(loner)});
  Save("a.json", live, {.node_name = "a"});
  const ClusterFit fit = FitOnAll(ReadSavedFleet({folder_.path()}), TestPod().Manifest());
  EXPECT_EQ(fit.conclusion(), estimator::Conclusion::kDoesNotFit);
  EXPECT_FALSE(fit.nodes[1].selected);

  Save("b.json", live, {.node_name = "b"});
  EXPECT_THAT(Rows(), ElementsAre("a", "b"));
  EXPECT_THAT(notes_, testing::IsEmpty());
}

TEST_F(SavedFleetTest, ABadFileMayHideAntiAffinityOrTheNodeThatIsAskedFor) {
  folder_.Write("a.json", SnapshotOf("a").Dump());
  folder_.Write("b.json", "{");
  const Fleet nodes = ReadSavedFleet({folder_.path()});
  EXPECT_THAT(FitOnAll(nodes, TestPod().Manifest()).caveats,
              ElementsAre(testing::Field(&estimator::Caveat::code, estimator::CaveatCode::kNodeUnknown)));
  EXPECT_THAT([&] { FitOnAll(nodes, TestPod().Manifest(), {.selection = {.node_name = "b"}}); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("b.json")));
}

TEST_F(SavedFleetTest, TheNamespacesAreThoseOfTheNewestList) {
  for (const auto& [file, day] : {std::pair("a.json", 1), {"b.json", 3}, {"c.json", 2}}) {
    folder_.Write(
        file,
        fmt::format(R"({{"items": [{}], "taken": "2030-01-0{}T00:00:00Z", "namespaces": {{"n": {{"day": "{}"}}}}}})",
                    SnapshotOf("a").Dump(), day, day));
  }
  EXPECT_EQ(ReadSavedFleet({folder_.path()}).namespaces()->at("n").at("day"), "3");
}

TEST_F(SavedFleetTest, ASnapshotOfAFailingAgentIsUnknown) {
  snapshot::Snapshot failing = TestNode().Description();
  failing.sources = {{snapshot::Source::kKubelet, {.error = {"no answer"}, .last_success = WallTime()}}};
  folder_.Write("a.json", snapshot::ToJson(failing).Dump());
  EXPECT_THAT(Rows(), ElementsAre("its agent was failing: source kubelet: no answer"));
}

}  // namespace
}  // namespace fleet
