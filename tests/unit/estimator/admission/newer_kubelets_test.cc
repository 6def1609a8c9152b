// What kubelets from 1.35 do otherwise, and the gated options. What is expected of 1.37 is worked out from its source.
#include "tests/unit/support/outcome.h"

namespace estimator {
namespace {

constexpr const char* kPools = "featureGates: {PodLevelResourceManagers: true}, memoryManagerPolicy: Static";

TestPod AtPodLevel(TestPod pod, int cpus, const std::string& memory = "4Gi") {
  return pod.Spec(fmt::format("resources: {{requests: {{cpu: {0}, memory: {1}}}, limits: {{cpu: {0}, memory: {1}}}}}",
                              cpus, memory));
}

TestNode PoolNode(const std::string& policy) { return TestNode(policy, fmt::format("{}, {}", kPools, kPodScope)); }

TEST(DeviceHints, NameOnlyTheDevicesOwnNodesFrom136) {
  const TestNode node = TestNode("best-effort").FreeCpus({8, 0}).Devices(kGpu, 1, Ids("1"));
  const auto aligned_to = [&](const char* version) {
    return FitOn(Running(version, node), TestPod(Guaranteed(2, "1Gi", "example.com/gpu: 1")))
        .verdict.admission.containers.at(0)
        .aligned_to;
  };
  EXPECT_EQ(aligned_to("v1.35.0"), Bit(0));
  EXPECT_EQ(aligned_to("v1.36.0"), Bit(1));
}

TEST(AlignBySocket, PrefersAnyNodesOfOneSocket) {
  const auto outcome = [](const char* options, const std::vector<size_t>& free) {
    TestNode node("restricted", fmt::format("cpuManagerPolicyOptions: {{{}}}", options),
                  {.numa_per_socket = 2, .cores = 4});
    return Outcome(node.FreeCpus(free), TestPod(Guaranteed(4)));
  };
  EXPECT_EQ(outcome("", {2, 2, 1, 1}), "TopologyAffinityError");
  EXPECT_EQ(outcome("align-by-socket: true", {2, 2, 1, 1}), "2-3,6-7");
  EXPECT_EQ(outcome("align-by-socket: true", {2, 1, 2, 1}), "TopologyAffinityError");
}

TEST(DistributeAcrossCores, TakesTheLowestThreadsOfASocket) {
  const TestNode node("none", "cpuManagerPolicyOptions: {distribute-cpus-across-cores: true}",
                      {.cores = 4, .threads = 2});
  EXPECT_EQ(Outcome(node, TestPod(Guaranteed(5))), "0-3,8");
}

TEST(DistributeAcrossNuma, WithAlignBySocketAsksNoNodeForMoreThanItHasFrom137) {
  TestNode node("none", "cpuManagerPolicyOptions: {distribute-cpus-across-numa: true, align-by-socket: true}",
                {.numa_per_socket = 2});
  node.FreeCpus({8, 2, 6, 0});
  // Only nodes 0 and 2 have five each. But 0 and 1 are in one socket, and have ten between them.
  EXPECT_EQ(Outcome(Running("v1.36.0", node), TestPod(Guaranteed(10))), "0-4,18-22");
  EXPECT_EQ(Outcome(Running("v1.37.0", node), TestPod(Guaranteed(10))), "0-7,14-15");
}

TEST(PodPool, IsPartlyExclusiveAndTheRestShared) {
  const TestPod pod = AtPodLevel(TestPod(Guaranteed(2)).App("").Init("").Sidecar(Guaranteed(1)), 6);
  EXPECT_EQ(Outcome(PoolNode(kSingleNuma), pod), "0-5@0 0@0 1-2@0 3-5@0");
  const WorkloadFit fit = FitOn(PoolNode(kSingleNuma), pod);
  EXPECT_TRUE(fit.verdict.admission.containers.back().shares_pool);
  EXPECT_EQ(fit.replicas, 2);
  EXPECT_EQ(Outcome(TestNode(kSingleNuma, kPodScope), pod), "shared shared shared shared") << "without the gate";
}

TEST(PodPool, MustLeaveSomethingToShare) {
  for (const TestPod& pod :
       {AtPodLevel(TestPod(Guaranteed(2)).App(""), 2), AtPodLevel(TestPod(Guaranteed(2)).App(""), 4, "1Gi")}) {
    EXPECT_EQ(Outcome(PoolNode("best-effort"), pod), "EmptyPodSharedPoolError");
    EXPECT_EQ(Outcome(PoolNode("restricted"), pod), "TopologyAffinityError");
  }
}

TEST(PodLevelManagers, InContainerScopePinOnlyContainersThatAreGuaranteedAlone) {
  const TestNode node(kSingleNuma, "featureGates: {PodLevelResourceManagers: true}");
  EXPECT_EQ(Outcome(node, AtPodLevel(TestPod(Guaranteed(2)).App(Requests("cpu: 1")), 4)), "0-1 shared");
}

}  // namespace
}  // namespace estimator
