#include "base/format/merge_patch.h"
#include "fleet/listed_cluster.h"
#include "snapshot/format/node_writer.h"
#include "snapshot/format/pod_writer.h"
#include "tests/unit/support/fleets.h"

namespace fleet {
namespace {

using testing::HasSubstr;

// The API server's side of one node, whose CNR stays as it was at the start.
class LaggingNodeTest : public testing::Test {
 protected:
  void Publish(const TestNode& node) {
    const snapshot::Snapshot description = node.Description();
    const Json ready = Yaml("{status: {conditions: [{type: Ready, status: 'True'}]}}");
    listed_.AddNode(ApplyMergePatch(snapshot::ToJson(*description.node).View(), ready.View()).View());
    listed_.AddCnr(CnrOf(description).View());
  }

  void AddRunning(const std::string& name, int cpus, int second, int version = 1) {
    kube::Pod pod = TestPod(Guaranteed(cpus)).Named(name).Read();
    pod.uid = "uid-" + name;
    const Json more =
        Yaml(fmt::format("{{metadata: {{resourceVersion: '{}'}}, spec: {{nodeName: worker}}, "
                         "status: {{startTime: '2030-01-01T00:00:{:02}Z'}}}}",
                         version, second));
    listed_.AddPod(ApplyMergePatch(snapshot::ToJson(pod).View(), more.View()).View());
  }

  Member Load() { return std::move(listed_).Finish({}).Load(0); }

  ListedCluster listed_;
};

TEST_F(LaggingNodeTest, APodThatTheCnrLacksIsSimulatedInTheOrderInWhichTheKubeletSawIt) {
  Publish(TestNode(kSingleNuma));
  AddRunning("second", 4, 2, /*version=*/1);
  AddRunning("first", 6, 1, /*version=*/2);
  const Member member = Load();
  EXPECT_EQ(member.model->state.free.cpus, Ids("6-7,12-15"));
  EXPECT_THAT(member.model->caveats, testing::ElementsAre(estimator::UploadBehind()));
}

TEST_F(LaggingNodeTest, OfPodsThatCameInOneSecondNeitherOrderLeavesACpuFree) {
  Publish(TestNode(kSingleNuma));
  AddRunning("one", 6, 1);
  AddRunning("other", 4, 1);
  EXPECT_EQ(Load().model->state.free.cpus, Ids("6-7,14-15"));
}

TEST_F(LaggingNodeTest, SaysSoIfTooManyCameInOneSecondToTryEveryOrder) {
  Publish(TestNode(kSingleNuma));
  for (const int cpus : {1, 2, 3, 4, 5}) AddRunning(fmt::format("p{}", cpus), cpus, 1);
  EXPECT_THAT(Load().model->caveats,
              testing::Contains(testing::Field(&estimator::Caveat::code, estimator::CaveatCode::kSearchCutShort)));
}

TEST_F(LaggingNodeTest, AHolderIsHeldUntilTheCnrDropsItThoughItsSuccessorMayHaveItsPlace) {
  Publish(TestNode(kSingleNuma).Run(TestPod(Guaranteed(4)).Named("gone"), {Ids("0-3")}));
  AddRunning("successor", 6, 1);
  EXPECT_EQ(Load().model->state.free.cpus, Ids("6-7,14-15"));
}

TEST_F(LaggingNodeTest, APodThatRunsKeepsItsRequestsThoughTheModelFindsItNoPlace) {
  Publish(TestNode(kSingleNuma));
  AddRunning("wide", 10, 1);
  const Member member = Load();
  EXPECT_EQ(member.model->state.requested[1], 10'000);
}

TEST_F(LaggingNodeTest, APodThatTheCnrCaughtHalfAdmittedGetsTheRestToo) {
  Publish(TestNode(kSingleNuma).Run(TestPod(Guaranteed(2)).Named("db"), {Ids("0-1")}));
  AddRunning("db", 6, 1);
  const Member member = Load();
  EXPECT_EQ(member.model->state.free.cpus, Ids("6-15"));
  EXPECT_EQ(member.model->state.requested[1], 6'000);
  EXPECT_THAT(member.model->caveats, testing::ElementsAre(estimator::UploadBehind()));
}

TEST_F(LaggingNodeTest, WhatAHalfAdmittedPodHasStaysHeldThoughTheModelPutsItElsewhere) {
  Publish(TestNode(kSingleNuma).Run(TestPod(Guaranteed(2)).Named("db"), {Ids("8-9")}));
  AddRunning("db", 6, 1);
  EXPECT_EQ(Load().model->state.free.cpus, Ids("6-7,10-15"));
}

TEST_F(LaggingNodeTest, ACnrThatIsCurrentHasNoCaveat) {
  Publish(TestNode(kSingleNuma).Run(TestPod(Guaranteed(4)).Named("db"), {Ids("4-7")}));
  AddRunning("db", 4, 1);
  const Member member = Load();
  EXPECT_EQ(member.model->state.free.cpus, Ids("0-3,8-15"));
  EXPECT_THAT(member.model->caveats, testing::IsEmpty());
}

TEST_F(LaggingNodeTest, APodThatCannotBeReadMakesItsNodeUnknown) {
  Publish(TestNode());
  listed_.AddPod(Yaml("{metadata: {name: odd}, spec: {nodeName: worker, containers: 1}}").View());
  EXPECT_THAT(Load().unknown.Text(), HasSubstr("its pod odd cannot be read"));
}

TEST_F(LaggingNodeTest, TheCnrOfAnEarlierNodeOfThatNameIsNotBelieved) {
  Publish(TestNode());
  const Json owned = Yaml("{metadata: {ownerReferences: [{kind: Node, uid: earlier}]}}");
  listed_.AddCnr(ApplyMergePatch(CnrOf(TestNode().Description()).View(), owned.View()).View());
  EXPECT_THAT(Load().unknown.Text(), HasSubstr("earlier Node"));
}

TEST(LayoutPool, MachinesThatDifferOnlyInMemoryShareALayout) {
  LayoutPool pool;
  const auto share = [&](const MachineShape& shape) {
    return pool.Share(std::make_shared<const topology::Machine>(MachineOf(shape)));
  };
  const LayoutPool::Shared first = share({});
  EXPECT_EQ(share({}).machine, first.machine);
  const LayoutPool::Shared smaller = share({.memory = 15 * kGi});
  EXPECT_EQ(smaller.layout, first.layout);
  EXPECT_EQ(smaller.machine->Memory(), 30 * kGi);
  EXPECT_NE(share({.cores = 4, .threads = 2}).layout, first.layout);
}

}  // namespace
}  // namespace fleet
