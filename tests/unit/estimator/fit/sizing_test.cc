#include "estimator/fit/sizing.h"

#include "estimator/fit/short_reason.h"
#include "tests/unit/support/dice.h"
#include "tests/unit/support/fleets.h"

namespace estimator {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

TestNode GpuServer(const std::string& config = "") {
  TestNode node("restricted", fmt::format("{}, {}", kStaticMemory, config),
                {.cores = 24, .threads = 2, .memory = 512 * kGi});
  return node.Devices(kGpu, 4, Ids("0")).Devices(kGpu, 4, Ids("1"));
}

kube::ResourceList Suggested(const TestNode& node, const std::string& manifests) {
  return kube::EffectiveRequests(AnswerOn(node, manifests).workloads.back().suggestion.value());
}

TEST(Suggestion, IsLargerWhereTheDevicesNeedMoreNumaNodesThanTheRest) {
  const std::string pod = TestPod(Guaranteed(32, "256Gi", "example.com/gpu: 8")).Manifest();
  EXPECT_EQ(Suggested(GpuServer(), pod), Amounts("cpu: 49, memory: 513Gi, example.com/gpu: 8"));
  EXPECT_EQ(Suggested(GpuServer("cpuManagerPolicyOptions: {full-pcpus-only: true}"), pod).at("cpu").Value(), 50);

  const WorkloadFit fit = AnswerOn(GpuServer(), pod).workloads.front();
  const std::string disagreement = "example.com/gpu needs 2, but cpu and memory need 1";
  EXPECT_THAT(fit.explanation->notes, Contains(HasSubstr(disagreement)));
  EXPECT_THAT(ShortReason(*GpuServer().Model(), fit.verdict, fit.explanation->table), HasSubstr(disagreement));
  EXPECT_THAT(fit.explanation->shortages, IsEmpty());
  EXPECT_EQ(kube::EffectiveRequests(fit.nearest.value()).at(kGpu).Value(), 4);
}

TEST(Suggestion, InPodScopeLetsTheLargestContainerTakeUpTheDifference) {
  const TestPod pod = TestPod(Guaranteed(32, "256Gi", "example.com/gpu: 8")).App(Guaranteed(2, "1Gi"));
  const kube::Pod suggestion = FitOn(GpuServer(kPodScope), pod).suggestion.value();
  EXPECT_EQ(suggestion.containers[0].resources.limits, Amounts("cpu: 47, memory: 512Gi, example.com/gpu: 8"));
  EXPECT_EQ(suggestion.containers[1], pod.Read().containers[1]);
}

TEST(Suggestion, IsTheNearerOfACutAndARaise) {
  EXPECT_EQ(Suggested(GpuServer(), TestPod(Guaranteed(50, "8Gi")).Manifest()), Amounts("cpu: 48, memory: 8Gi"));
  EXPECT_EQ(Suggested(GpuServer(), TestPod(Guaranteed(90, "500Gi")).Manifest()), Amounts("cpu: 90, memory: 513Gi"));
}

TEST(Suggestion, HasRoomForEveryWantedReplica) {
  const TestNode node = TestNode(kSingleNuma, "", {.cores = 16}).FreeCpus({14, 16});
  const std::string three = TestPod(Guaranteed(20)).Deployment(3);
  EXPECT_EQ(Suggested(node, three), Amounts("cpu: 8, memory: 1Gi"));
  EXPECT_EQ(kube::EffectiveRequests(AnswerOn(node, three).workloads.front().nearest.value()).at("cpu").Value(), 16);
  // Two of these are placed, and the suggestion must not count them as taking room.
  EXPECT_EQ(Suggested(node, TestPod(Guaranteed(12)).Deployment(3)), Amounts("cpu: 8, memory: 1Gi"));
}

TEST(Suggestion, NeverDropsADeviceOrAllOfTheHugepages) {
  const TestNode node = TestNode(kSingleNuma).Devices(kGpu, 3, Ids("0"));
  EXPECT_FALSE(FitOn(node, TestPod(Guaranteed(1, "1Gi", "example.com/gpu: 4"))).suggestion);
  EXPECT_FALSE(FitOn(node, TestPod(Guaranteed(1, "1Gi", "hugepages-1Gi: 2Gi"))).suggestion);
  const WorkloadFit misspelt = FitOn(node, TestPod(Guaranteed(1, "1Gi", "example.com/gpus: 1")));
  EXPECT_FALSE(misspelt.suggestion);
  EXPECT_THAT(misspelt.explanation->notes, Contains("the node has no example.com/gpus, but it has example.com/gpu"));
}

std::string RandomResources(Dice& dice) {
  const std::string cpu = dice.OneIn(6) ? fmt::format("{}500m", dice.From(1, 4)) : fmt::to_string(dice.From(1, 14));
  const std::string memory = fmt::format("{}Gi", dice.From(1, 20));
  const std::string gpus = dice.OneIn(2) ? fmt::format("example.com/gpu: {},", dice.From(1, 3)) : "";
  return Guaranteed(cpu, memory, gpus + (dice.OneIn(4) ? fmt::format("hugepages-1Gi: {}Gi", dice.From(1, 3)) : ""));
}

TestNode RandomNode(Dice& dice) {
  const std::string policy = dice.Of({"none", "best-effort", "restricted", "restricted", kSingleNuma});
  std::string config = dice.OneIn(4) ? "" : std::string(kStaticMemory) + ",";
  if (dice.OneIn(2)) config += std::string(kPodScope) + ",";
  if (dice.OneIn(3)) config += "cpuManagerPolicyOptions: {full-pcpus-only: true}";
  TestNode node(policy, config,
                {.numa_per_socket = dice.From(1, 2), .cores = 4, .threads = 2, .hugepages = {{kGi, 2}}});
  node.Devices(kGpu, 2, Ids("0")).Devices(kGpu, 2, Ids("1"));
  if (dice.OneIn(2)) node.Bind(TestPod(Guaranteed(2 * dice.From(1, 3))).Named("first"));
  return node;
}

std::string RandomWorkloads(Dice& dice, unsigned most_replicas) {
  TestPod pod(RandomResources(dice));
  if (dice.OneIn(4)) pod.Init(RandomResources(dice));
  if (dice.OneIn(4)) pod.App(Guaranteed(dice.From(1, 3)));
  const std::string earlier = dice.OneIn(3) ? TestPod(Guaranteed(2)).Named("earlier").Manifest() : "";
  return earlier + pod.Deployment(dice.From(1, most_replicas));
}

// The input with its last workload at that size, after checking that nothing else about the pod has changed.
Input Following(const kube::Pod& suggestion, const std::string& manifests) {
  Input input = ReadWorkloads(manifests);
  const kube::Pod& asked = *input.workloads.back().pod;
  EXPECT_EQ(kube::QosOf(suggestion), kube::QosOf(asked));
  for (size_t i = 0; i < asked.containers.size(); ++i) {
    const kube::ResourceList& before = asked.containers[i].resources.requests;
    const kube::ResourceList& after = suggestion.containers[i].resources.requests;
    EXPECT_EQ(kube::AmountOf(after, kGpu), kube::AmountOf(before, kGpu));
    EXPECT_EQ(after.at("cpu").IsWhole(), before.at("cpu").IsWhole());
    for (const auto& [resource, amount] : after) EXPECT_FALSE(amount.IsZero()) << resource;
  }
  input.workloads.back().pod = std::make_shared<const kube::Pod>(suggestion);
  return input;
}

TEST(Suggestion, FitsWheneverItIsFollowed) {
  int followed = 0;
  int larger = 0;
  for (unsigned seed = 0; seed < 1000; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const TestNode node = RandomNode(dice);
    const std::string manifests = RandomWorkloads(dice, 3);
    const WorkloadFit fit = AnswerOn(node, manifests).workloads.back();
    ASSERT_FALSE(fit.fits() && fit.suggestion);
    if (!fit.suggestion) continue;
    ++followed;
    const auto memory_of = [](const kube::Pod& pod) { return kube::EffectiveRequests(pod).at("memory"); };
    if (memory_of(*fit.suggestion) > memory_of(*fit.workload.pod)) ++larger;
    ASSERT_TRUE(Fit(node.Model(), Following(*fit.suggestion, manifests)).workloads.back().fits());
  }
  EXPECT_GT(followed, 300);
  EXPECT_GT(larger, 10);
}

TEST(Suggestion, FitsAClusterWheneverItIsFollowed) {
  int followed = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const fleet::Fleet nodes =
        FleetOf({Named("a", RandomNode(dice)), Named("b", RandomNode(dice)), Named("c", RandomNode(dice))});
    const std::string manifests = RandomWorkloads(dice, 8);
    const fleet::ClusterFit fit = FitOnAll(nodes, manifests);
    if (!fit.suggestion) continue;
    ++followed;
    const fleet::ClusterFit again = FitOnCluster(nodes, Following(fit.suggestion->pod.value(), manifests), {});
    ASSERT_EQ(again.placement.workloads.back().conclusion(), Conclusion::kFits);
  }
  EXPECT_GT(followed, 80);
}

}  // namespace
}  // namespace estimator
