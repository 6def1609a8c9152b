#include "estimator/judge/verdict.h"

#include "tests/unit/support/nodes.h"

namespace estimator {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Verdict VerdictOn(const TestNode& node, const TestPod& manifest) {
  const auto model = node.Model();
  const kube::Pod pod = manifest.Read();
  Effort effort(kEffortForOnePod);
  return Judge(*model, model->state, DemandOf(*model, pod), effort);
}

TEST(Judge, ASearchThatGivesUpIsUnknownAndNoRejection) {
  const Verdict verdict = VerdictOn(HardNode(), HardPod());
  EXPECT_EQ(verdict.conclusion(), Conclusion::kUnknown);
  EXPECT_FALSE(verdict.rejection || verdict.admission.rejection);
  EXPECT_FALSE(verdict.admitted());
  EXPECT_THAT(Summary(verdict), HasSubstr("cut short"));
}

TEST(Judge, WhatNeedsNoSearchStillDecidesAfterOneThatGivesUp) {
  const Verdict too_large = VerdictOn(HardNode(), HardPod("17"));
  EXPECT_EQ(too_large.conclusion(), Conclusion::kDoesNotFit);
  EXPECT_EQ(too_large.rejection.value().reason, "OutOfcpu");

  TestNode tainted = HardNode();
  tainted.spec.taints = {{"busy", "", kube::kNoSchedule}};
  const Verdict kept_off = VerdictOn(tainted, HardPod());
  EXPECT_EQ(kept_off.conclusion(), Conclusion::kDoesNotFit);
  EXPECT_TRUE(kept_off.undecided);
}

TEST(Commit, TakesTheRequestsAndTheAllocationAndListsReplicasOnce) {
  const auto model = TestNode(kSingleNuma).Model();
  const kube::Pod pod = TestPod(Guaranteed(5)).Read();
  const Demand demand = DemandOf(*model, pod);
  NodeState state = model->state;
  Effort effort(kEffortForOnePod);
  for (int replica = 0; replica < 2; ++replica) {
    Verdict verdict = Judge(*model, state, demand, effort);
    ASSERT_TRUE(verdict.fits());
    Commit(demand, verdict, state);
  }
  EXPECT_EQ(state.free.cpus.ToString(), "5-7,13-15");
  EXPECT_EQ(state.requested[kPodCountResource], 2);
  EXPECT_THAT(state.pods, ElementsAre(&pod));
  EXPECT_EQ(Judge(*model, state, demand, effort).rejection.value().reason, "TopologyAffinityError");
}

TEST(Commit, OfAnUndecidedPodTakesItsRequestsAlone) {
  const auto model = HardNode().Model();
  const kube::Pod pod = HardPod().Read();
  const Demand demand = DemandOf(*model, pod);
  NodeState state = model->state;
  Effort effort(kEffortForOnePod);
  Verdict verdict = Judge(*model, state, demand, effort);
  Commit(demand, verdict, state);
  EXPECT_EQ(state.requested, demand.requests);
  EXPECT_EQ(state.free.devices, model->state.free.devices);
}

}  // namespace
}  // namespace estimator
