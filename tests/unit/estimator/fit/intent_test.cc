#include "estimator/fit/intent.h"

#include "estimator/fit/readmission.h"
#include "tests/unit/support/fleets.h"

namespace estimator {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(Shortcomings, NameTheContainerOrFieldThatKeepsAPodFromBeingPinned) {
  const auto why = [](const TestPod& pod) { return FitOn(TestNode(), pod).shortcomings.not_pinned; };
  EXPECT_EQ(why(TestPod(Guaranteed(4)).Sidecar(Guaranteed("100m"))), "");
  EXPECT_EQ(why(TestPod(Guaranteed(4)).Init("")),
            "init container init1 has no cpu limit, which makes the pod Burstable");
  EXPECT_EQ(why(TestPod(Guaranteed(4)).Sidecar(Limits("cpu: 1"))),
            "sidecar init1 has no memory limit, which makes the pod Burstable");
  EXPECT_EQ(why(TestPod(Guaranteed(4) + "," + Requests("memory: 512Mi"))),
            "container app has a memory request of 512Mi and a limit of 1Gi, which makes the pod Burstable");
  EXPECT_EQ(why(TestPod(Guaranteed("2500m")).Init(Guaranteed(4))),
            "container app asks for 2500m CPUs, and only whole CPUs are pinned");
  EXPECT_EQ(why(TestPod(Guaranteed("7500m")).Sidecar(Guaranteed(1))),
            "container app asks for 7500m CPUs, and only whole CPUs are pinned");
  EXPECT_EQ(why(TestPod(Guaranteed(4)).Spec("resources: {" + Guaranteed(4) + "}")),
            "the pod has spec.resources, and this kubelet pins no such pod");
  TestNode unmanaged;
  unmanaged.spec.config.static_cpus = false;
  EXPECT_EQ(FitOn(unmanaged, TestPod(Guaranteed(4))).shortcomings.not_pinned,
            "the kubelet's cpuManagerPolicy is not static");
}

TEST(Shortcomings, SayHowAPodIsSplitAndFromWhichReplicaOn) {
  const TestNode node = TestNode("best-effort").FreeCpus({6, 6});
  EXPECT_EQ(FitOn(node, TestPod(Guaranteed(4))).shortcomings.not_aligned, "");
  EXPECT_EQ(FitOn(node, TestPod(Guaranteed(7))).shortcomings.not_aligned, "container app has CPUs on NUMA 0 and 1");
  EXPECT_EQ(AnswerOn(node, TestPod(Guaranteed(4)).Deployment(3)).workloads.front().shortcomings.not_aligned,
            "in replica 3, container app has CPUs on NUMA 0 and 1");
}

TEST(Shortcomings, CountDevicesAndTheKubeletsFreeChoiceOfThem) {
  const TestPod pod(Guaranteed(2, "1Gi", "example.com/gpu: 1"));
  EXPECT_EQ(FitOn(TestNode().Devices(kGpu, 1, Ids("1")), pod).shortcomings.not_aligned,
            "container app has CPUs on NUMA 0, devices on NUMA 1");
  EXPECT_EQ(FitOn(TestNode().Devices(kGpu, 1, Ids("0")).Devices(kGpu, 1, Ids("1")), pod).shortcomings.not_aligned,
            "container app has CPUs on NUMA 0, devices on NUMA 0 or 1, as the kubelet picks them at random");
  EXPECT_TRUE(FitOn(TestNode().Devices(kGpu, 1, Ids("0")).Devices(kGpu, 1, Ids("1")), pod).shortcomings.by_chance);
  EXPECT_FALSE(FitOn(TestNode().Devices(kGpu, 1, Ids("1")), pod).shortcomings.by_chance);
  const WorkloadFit aligned = FitOn(TestNode(kSingleNuma).Devices(kGpu, 1, Ids("1")), pod);
  EXPECT_EQ(aligned.shortcomings.not_aligned, "");
  EXPECT_EQ(aligned.verdict.admission.containers.front().devices, Bit(1));
}

TEST(Shortcomings, SharedCpusAreAlignedOnlyOnAMachineOfOneNumaNode) {
  const TestPod pod(Requests("cpu: 100m"));
  EXPECT_THAT(FitOn(TestNode(kSingleNuma), pod).shortcomings.not_aligned, HasSubstr("may run on any NUMA node"));
  EXPECT_EQ(FitOn(TestNode(kSingleNuma, "", {.sockets = 1}), pod).shortcomings.not_aligned, "");
}

TEST(LastSharedCpu, IsWarnedOfOnlyWhereTheReservedOnesCannotStandIn) {
  const auto warnings = [](const std::string& options, int cpus) {
    return FitOn(TestNode("none", "reservedSystemCPUs: '0', " + options), TestPod(Guaranteed(cpus))).workload.warnings;
  };
  const std::string strict = "cpuManagerPolicyOptions: {strict-cpu-reservation: 'true'}";
  EXPECT_THAT(warnings(strict, 15), Contains(HasSubstr("last shared CPU")));
  EXPECT_THAT(warnings(strict, 14), IsEmpty());
  EXPECT_THAT(warnings("", 15), IsEmpty());
}

TEST(Requirements, SteerAClustersPlacementWhereThatCanMeetThem) {
  const fleet::Fleet nodes = FleetOf(
      {Named("a", TestNode("best-effort").FreeCpus({5, 5})), Named("b", TestNode("best-effort").FreeCpus({0, 6}))});
  const fleet::ClusterFitOptions aligned{.requirements = {.aligned = true}};
  EXPECT_EQ(Places(FitOnAll(nodes, TestPod(Guaranteed(6)).Manifest())), "a=1");
  EXPECT_EQ(Places(FitOnAll(nodes, TestPod(Guaranteed(6)).Manifest(), aligned)), "b=1");
  const fleet::ClusterFit both = FitOnAll(nodes, TestPod(Guaranteed(6)).Deployment(2), aligned);
  EXPECT_EQ(Places(both), "a=1 b=1");
  EXPECT_TRUE(both.placement.workloads.front().shortcomings.at(0).is_split);
}

std::vector<std::string> RejectedUnder(const TopologyChoice& choice, const TestNode& node) {
  snapshot::Snapshot description = node.Description();
  Apply(choice, description);
  return NotAdmittedAgain(*MakeModel(description));
}

TEST(NotAdmittedAgain, AreThePodsWhoseHoldingsTheNewPolicyForbids) {
  TestNode node("none", "", {.sockets = 4});
  node.Run(TestPod(Guaranteed(2)).Named("aligned"), {.cpus = Ids("0-1")})
      .Run(TestPod(Guaranteed(2)).Named("split"), {.cpus = Ids("2,8")})
      .Run(TestPod(Guaranteed(10)).Named("wide"), {.cpus = Ids("16-25")})
      .Run(TestPod(Guaranteed(1)).App(Guaranteed(3)).Named("pair"), {.cpus = Ids("3-5,9")})
      .Run(TestPod(Requests("cpu: 1")).Named("shared"));
  EXPECT_THAT(RejectedUnder({"best-effort"}, node), IsEmpty());
  EXPECT_THAT(RejectedUnder({"restricted"}, node), ElementsAre("default/split"));
  EXPECT_THAT(RejectedUnder({kSingleNuma}, node), ElementsAre("default/split", "default/wide"));
  EXPECT_THAT(RejectedUnder({kSingleNuma, "pod"}, node), ElementsAre("default/pair", "default/split", "default/wide"));
}

}  // namespace
}  // namespace estimator
