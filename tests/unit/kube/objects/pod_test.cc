#include "kube/objects/pod.h"

#include <fmt/format.h>

#include "kube/kubelet/placed_requests.h"
#include "kube/objects/pod_json.h"
#include "tests/unit/support/values.h"

namespace kube {
namespace {

Pod PodOf(std::string_view spec, std::string_view status = "") {
  return ReadPod(Yaml(fmt::format("spec: {{{}}}\nstatus: {{{}}}", spec, status)).View());
}

std::string Requesting(std::string_view name, std::string_view requests, std::string_view more = "") {
  return fmt::format("{{name: {}, resources: {{requests: {{{}}}}}, {}}}", name, requests, more);
}

std::string Spec(std::string_view init, std::string_view apps, std::string_view more = "") {
  return fmt::format("initContainers: [{}], containers: [{}], {}", init, apps, more);
}

TEST(EffectiveRequests, CountsEveryKindOfContainer) {
  const std::string app = Requesting("app", "cpu: 2");
  const std::string init = Requesting("init", "cpu: 4");
  const std::string sidecar = Requesting("sidecar", "cpu: 1", "restartPolicy: Always");
  const std::string large = Requesting("large", "cpu: 1, memory: 1Gi, example.com/gpu: 1");
  const std::string pod_level = "resources: {requests: {cpu: 6, hugepages-2Mi: 4Mi}}";
  struct Case {
    std::string what;
    std::string spec;
    std::string requests;
  };
  const std::vector<Case> cases = {
      {"nothing requested", Spec("", "{name: app}"), ""},
      {"apps add up", Spec("", app + "," + large), "cpu: 3, memory: 1Gi, example.com/gpu: 1"},
      {"init containers run one by one", Spec(init + "," + Requesting("second", "cpu: 3"), app), "cpu: 4"},
      {"each resource peaks alone", Spec(init, large), "cpu: 4, memory: 1Gi, example.com/gpu: 1"},
      {"a sidecar runs beside the apps", Spec(sidecar, app), "cpu: 3"},
      {"a sidecar runs beside a later init", Spec(sidecar + "," + init, app), "cpu: 5"},
      {"a sidecar starts after an earlier init", Spec(init + "," + sidecar, app), "cpu: 4"},
      {"overhead comes on top", Spec(init, app, "overhead: {cpu: 250m}"), "cpu: 4250m"},
      {"overhead counts without a request", Spec("", "{name: app}", "overhead: {cpu: 250m}"), "cpu: 250m"},
      {"the pod level replaces what it names", Spec(init, large, pod_level),
       "cpu: 6, memory: 1Gi, hugepages-2Mi: 4Mi, example.com/gpu: 1"},
      {"overhead comes on top of the pod level", Spec("", app, pod_level + ", overhead: {cpu: 1}"),
       "cpu: 7, hugepages-2Mi: 4Mi"},
  };
  for (const Case& c : cases) EXPECT_EQ(EffectiveRequests(PodOf(c.spec)), Amounts(c.requests)) << c.what;
}

TEST(EffectiveRequests, AResizeCountsTheLargestFigureUnlessInfeasible) {
  struct Case {
    int spec;
    int running;
    int allocated;
    std::string pending;
    int expected;
  };
  const std::vector<Case> cases = {{4, 2, 2, "Deferred", 4},   {1, 3, 1, "", 3},           {1, 2, 3, "", 3},
                                   {8, 2, 2, "Infeasible", 2}, {8, 2, 3, "Infeasible", 3}, {2, 2, 2, "", 2}};
  for (const Case& c : cases) {
    const std::string status =
        fmt::format("containerStatuses: [{}], conditions: [{{type: PodResizePending, reason: '{}'}}]",
                    Requesting("app", fmt::format("cpu: {}", c.running),
                               fmt::format("allocatedResources: {{cpu: {}}}", c.allocated)),
                    c.pending);
    const Pod pod = PodOf(Spec("", Requesting("app", fmt::format("cpu: {}", c.spec))), status);
    EXPECT_EQ(AmountOf(RequestsForScheduler(pod, {}), kCpu).Value(), c.expected) << status;
  }
}

TEST(EffectiveRequests, StatusCountsForSidecarsButNotForInitContainers) {
  const std::string status = "initContainerStatuses: [" + Requesting("first", "cpu: 5") + "]";
  const auto requests = [&](std::string_view policy) {
    return RequestsForScheduler(PodOf(Spec(Requesting("first", "cpu: 1", policy), Requesting("app", "cpu: 2")), status),
                                {});
  };
  EXPECT_EQ(requests("restartPolicy: Always"), Amounts("cpu: 7"));
  EXPECT_EQ(requests(""), Amounts("cpu: 2"));
}

TEST(QosOf, FollowsRequestsAndLimitsOfCpuAndMemory) {
  const std::string equal = "resources: {requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 1000m, memory: 1024Mi}}";
  const std::string guaranteed = "{name: app, " + equal + "}";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {Spec("", "{name: app}"), "BestEffort"},
      {Spec("", Requesting("app", "cpu: 0, example.com/gpu: 1")), "BestEffort"},
      {Spec("", Requesting("app", "memory: 1Gi")), "Burstable"},
      {Spec(Requesting("init", "cpu: 1"), "{name: app}"), "Burstable"},
      {Spec("", "{name: app, resources: {requests: {cpu: 1}, limits: {cpu: 1}}}"), "Burstable"},
      {Spec("", "{name: app, resources: {requests: {cpu: 1, memory: 1}, limits: {cpu: 2, memory: 1}}}"), "Burstable"},
      {Spec("", guaranteed), "Guaranteed"},
      {Spec("{name: init}", guaranteed), "Burstable"},
      {Spec("", "{name: app}", equal), "Guaranteed"},
      {Spec("", guaranteed, "resources: {}"), "BestEffort"},
  };
  for (const auto& [spec, qos] : cases) EXPECT_EQ(ToString(QosOf(PodOf(spec))), qos) << spec;
}

TEST(QosOf, PrefersTheReportedClass) {
  EXPECT_EQ(QosOf(PodOf(Spec("", "{name: app}"), "qosClass: Guaranteed")), QosClass::kGuaranteed);
}

TEST(ReadPod, KnowsWhichPhasesAreFinal) {
  for (const char* status : {"phase: Succeeded", "phase: Failed"}) EXPECT_TRUE(PodOf("", status).finished) << status;
  for (const char* status : {"", "phase: Pending", "phase: Running", "phase: Unknown"}) {
    EXPECT_FALSE(PodOf("", status).finished) << status;
  }
}

TEST(ReadPod, AMirrorPodGoesByItsStaticUidInTheKubelet) {
  const Pod pod = ReadPod(Yaml(R"(
metadata:
  uid: mirror
  annotations: {kubernetes.io/config.mirror: static, kubernetes.io/config.hash: static})")
                              .View());
  EXPECT_EQ(pod.uid, "mirror");
  EXPECT_EQ(pod.KubeletUid(), "static");
}

TEST(ReadPod, UnusedFieldsMakeNoDifference) {
  const std::string started = "phase: Running, startTime: '2030-01-01T00:00:00Z'";
  EXPECT_EQ(
      PodOf("containers: [{name: app, image: a, env: [{name: KEY, value: secret}]}]", started + ", podIP: 192.0.2.1"),
      PodOf("containers: [{name: app}]", started));
}

TEST(ReadPod, PodsThatAwaitTheKubeletAreComparedByTheirConstraints) {
  const std::string spec = "containers: [{name: app}], nodeSelector: {disk: ssd}";
  ASSERT_TRUE(PodOf(spec).constraints);
  EXPECT_EQ(PodOf(spec), PodOf(spec));
  EXPECT_NE(PodOf(spec), PodOf("containers: [{name: app}], nodeSelector: {disk: hdd}"));

  Pod without = PodOf(spec);
  without.constraints = nullptr;
  EXPECT_NE(PodOf(spec), without);
  EXPECT_NE(without, PodOf(spec));
}

}  // namespace
}  // namespace kube
