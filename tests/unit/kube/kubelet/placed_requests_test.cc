// What is expected of 1.37 is worked out from its source.
#include "kube/kubelet/placed_requests.h"

#include <fmt/core.h>

#include "kube/objects/pod_json.h"
#include "tests/unit/support/values.h"

namespace kube {
namespace {

Pod Placed(const std::string& spec, const std::string& status) {
  return ReadPod(Yaml(fmt::format("{{spec: {{{}}}, status: {{{}}}}}", spec, status)).View());
}
std::string WithCpus(const char* name, int cpus) {
  return fmt::format("{{name: {}, resources: {{requests: {{cpu: {}}}}}}}", name, cpus);
}
std::string Pending(const char* reason) {
  return fmt::format("conditions: [{{type: PodResizePending, reason: {}}}], ", reason);
}

int64_t Scheduled(const Pod& pod, const char* version) {
  return AmountOf(RequestsForScheduler(pod, FeaturesOf(version, {})), kCpu).Value();
}
int64_t Admitted(const Pod& pod, const char* version) {
  return AmountOf(RequestsForKubelet(pod, FeaturesOf(version, {})), kCpu).Value();
}

TEST(PlacedRequests, OfADeferredResizeCountForTheSchedulerAlone) {
  const Pod pod = Placed("containers: [" + WithCpus("a", 8) + "]",
                         Pending("Deferred") + "containerStatuses: [" + WithCpus("a", 4) + "]");
  for (const char* version : {"v1.34", "v1.37"}) {
    EXPECT_EQ(Scheduled(pod, version), 8) << version;
    EXPECT_EQ(Admitted(pod, version), 4) << version;
  }
}

TEST(PlacedRequests, OfCpusThatPassBetweenContainersCountTwiceBefore137) {
  const Pod pod = Placed(fmt::format("containers: [{}, {}]", WithCpus("a", 3), WithCpus("b", 1)),
                         fmt::format("containerStatuses: [{}, {}]", WithCpus("a", 1), WithCpus("b", 3)));
  EXPECT_EQ(Scheduled(pod, "v1.36"), 6);
  EXPECT_EQ(Scheduled(pod, "v1.37"), 4);
}

TEST(PlacedRequests, OfAnInitContainersStatusCountFrom137) {
  const Pod pod = Placed(fmt::format("initContainers: [{}], containers: [{}]", WithCpus("first", 1), WithCpus("a", 2)),
                         "initContainerStatuses: [{name: first, allocatedResources: {cpu: 5}}]");
  EXPECT_EQ(Scheduled(pod, "v1.36"), 2);
  EXPECT_EQ(Scheduled(pod, "v1.37"), 5);
}

TEST(PlacedRequests, OfAnInfeasibleResizeWithoutAStatusAreNothingFrom137) {
  const Pod pod = Placed("containers: [" + WithCpus("a", 8) + "]", Pending("Infeasible"));
  EXPECT_EQ(Scheduled(pod, "v1.36"), 8);
  EXPECT_EQ(Scheduled(pod, "v1.37"), 0);
}

TEST(PlacedRequests, OfThePodsOwnStatusStandForTheContainersFrom137) {
  const Pod pod = Placed(
      "containers: [" + WithCpus("a", 1) + "]",
      "allocatedResources: {cpu: 2}, resources: {requests: {cpu: 3}}, containerStatuses: [" + WithCpus("a", 5) + "]");
  EXPECT_EQ(Scheduled(pod, "v1.36"), 5);
  EXPECT_EQ(Scheduled(pod, "v1.37"), 3);
}

TEST(PlacedRequests, AtPodLevelFollowItsStatusFrom136) {
  const std::string spec = "resources: {requests: {cpu: 4}}, containers: [{name: a}]";
  const Pod shrinking = Placed(spec, "allocatedResources: {cpu: 4}, resources: {requests: {cpu: 6}}");
  EXPECT_EQ(Scheduled(shrinking, "v1.35"), 4);
  EXPECT_EQ(Scheduled(shrinking, "v1.36"), 6);
  const Pod deferred =
      Placed(spec, Pending("Deferred") + "allocatedResources: {cpu: 2}, resources: {requests: {cpu: 2}}");
  EXPECT_EQ(Scheduled(deferred, "v1.36"), 4);
  EXPECT_EQ(Admitted(deferred, "v1.36"), 2);
}

}  // namespace
}  // namespace kube
