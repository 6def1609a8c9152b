// What releases from 1.35 change around the managers. What is expected of 1.37 is worked out from its source.
#include "estimator/templates/origins.h"
#include "estimator/templates/template_json.h"
#include "snapshot/format/snapshot_json.h"
#include "tests/unit/support/outcome.h"

namespace estimator {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

auto IsFilter(Filter filter) { return Field(&Obstacle::filter, filter); }

TEST(Release137, SaysThatItHasNotBeenRunAndALaterOneThatItIsNotModelled) {
  EXPECT_THAT(MakeModel(Running("v1.36.2", TestNode()))->caveats, IsEmpty());
  EXPECT_THAT(
      MakeModel(Running("v1.37.1", TestNode()))->caveats,
      ElementsAre(
          Caveat{CaveatCode::kVersionNotRun,
                 "kubelet v1.37.1 is modelled from its source alone: the model has not been run against a real 1.37"}));
  const FitAnswer later = AnswerOn(Running("v1.40.0", TestNode()), TestPod(Guaranteed(2)).Manifest());
  EXPECT_TRUE(later.fits());
  EXPECT_THAT(later.caveats, ElementsAre(Field(&Caveat::code, CaveatCode::kVersionNotModelled)));
}

TEST(Release137, IgnoresAnEmptyPodLevel) {
  const TestPod pod = TestPod(Guaranteed(2)).Spec("resources: {}");
  EXPECT_EQ(Outcome(Running("v1.36.0", TestNode()), pod), "shared");
  EXPECT_EQ(Outcome(Running("v1.37.0", TestNode()), pod), "0-1");
}

TEST(Release137, FillsInPodLevelLimitsWhereEveryContainerHasOne) {
  const auto pod_level = [](const char* version, TestPod pod) {
    return *FitOn(Running(version, TestNode()), pod.Spec("resources: {requests: {cpu: 4}}"))
                .workload.pod->pod_resources;
  };
  EXPECT_EQ(pod_level("v1.36.0", TestPod(Guaranteed(2))), kube::RequestsAndLimits{Amounts("cpu: 4")});
  const kube::ResourceList both = Amounts("cpu: 4, memory: 1Gi");
  EXPECT_EQ(pod_level("v1.37.0", TestPod(Guaranteed(2))), (kube::RequestsAndLimits{both, both}));
  EXPECT_EQ(pod_level("v1.37.0", TestPod(Guaranteed(2)).Init("requests: {cpu: 1}, limits: {cpu: 6}")).limits,
            Amounts("cpu: 6"));
}

TEST(Release137, ChecksTheNodesNameBeforeItsCordon) {
  const auto obstacles = [](const char* version) {
    snapshot::Snapshot node = Running(version, TestNode());
    node.node->unschedulable = true;
    return FitOn(node, TestPod().Spec("nodeName: other")).verdict.obstacles;
  };
  EXPECT_THAT(obstacles("v1.36.0"), ElementsAre(IsFilter(Filter::kNodeUnschedulable), IsFilter(Filter::kNodeName)));
  EXPECT_THAT(obstacles("v1.37.0"), ElementsAre(IsFilter(Filter::kNodeName), IsFilter(Filter::kNodeUnschedulable)));
}

TEST(Release137, HasMoreSafeSysctls) {
  const TestPod pod = TestPod().Spec("securityContext: {sysctls: [{name: net.ipv4.tcp_notsent_lowat}]}");
  EXPECT_EQ(Outcome(Running("v1.36.0", TestNode()), pod), "SysctlForbidden");
  EXPECT_EQ(Outcome(Running("v1.37.0", TestNode()), pod), "shared");
}

TEST(DeclaredFeatures, AreTheNodesOwnWordOrElseFollowFromItsGates) {
  const TestPod pod(
      "", "restartPolicyRules: [{action: RestartAllContainers}], volumeMounts: [{bindMountOptions: [noexec]}]");
  snapshot::Snapshot node = Running("v1.37.0", TestNode());
  EXPECT_EQ(FitOn(node, pod).verdict.rejection->message,
            "Pod requires node features that are not available: VolumeBindMountOptions");
  node.imagined = false;
  EXPECT_THAT(FitOn(node, pod).verdict.obstacles,
              ElementsAre(Field(&Obstacle::detail, "RestartAllContainersOnContainerExits, VolumeBindMountOptions")));
  node.node->declared_features = {"RestartAllContainersOnContainerExits", "VolumeBindMountOptions"};
  EXPECT_TRUE(FitOn(node, pod).fits());
}

TEST(DeclaredFeatures, AreNotMissedByAReleaseThatDoesNotKnowThem) {
  const TestNode node("none", "featureGates: {NodeDeclaredFeatures: true}");
  const TestPod pod = TestPod().Spec("hostNetwork: true, hostUsers: false");
  EXPECT_TRUE(FitOn(Running("v1.35.6", node), pod).fits());
  EXPECT_EQ(Outcome(Running("v1.36.2", node), pod), "PodFeatureUnsupported");
}

TEST(ComparingTolerations, MatchPlainNumbersWhereTheGateIsOn) {
  const auto fit = [](bool gate, const char* value, const char* op) {
    TestNode node("none", fmt::format("featureGates: {{TaintTolerationComparisonOperators: {}}}", gate));
    node.spec.taints = {{"sla", value, kube::kNoExecute}};
    return FitOn(node, TestPod().Spec(fmt::format("tolerations: [{{key: sla, operator: {}, value: '900'}}]", op)));
  };
  EXPECT_TRUE(fit(true, "950", "Gt").fits());
  EXPECT_TRUE(fit(true, "-1", "Lt").fits());
  for (const char* value : {"900", "0950", "+950", "high", ""}) EXPECT_FALSE(fit(true, value, "Gt").fits()) << value;
  EXPECT_FALSE(fit(false, "950", "Gt").fits());
  EXPECT_THAT(fit(false, "950", "Gt").workload.warnings, ElementsAre(HasSubstr("matches nothing")));
}

TEST(UnhealthyDevice, ThatAPodHoldsStopsTheSchedulerAndNotTheKubelet) {
  snapshot::Snapshot node =
      TestNode()
          .Devices(kGpu, 2, Ids("0"))
          .Run(TestPod(Limits("example.com/gpu: 1")).Named("old"), {.devices = {{{kGpu, "device-0"}, Ids("0")}}})
          .Description();
  auto state = std::make_shared<kube::KubeletState>(*node.kubelet);
  state->unhealthy_devices.insert(state->healthy_devices.extract(state->healthy_devices.begin()));
  node.kubelet = state;
  node.node->allocatable[kGpu] = kube::Quantity::Count(1);
  const Verdict verdict = FitOn(node, TestPod(Limits("example.com/gpu: 1"))).verdict;
  EXPECT_THAT(verdict.obstacles, ElementsAre(IsFilter(Filter::kNodeResourcesFit)));
  EXPECT_TRUE(verdict.admitted());
}

class DraResource : public testing::Test {
 protected:
  DraResource() { node_.dra_drivers = {"gpu.example.com"}; }
  static bool IsLeftOpen(const snapshot::Snapshot& node, const std::string& spec = "") {
    const WorkloadFit fit = FitOn(node, TestPod(Guaranteed(2, "1Gi", "example.com/gpu: 1")).Spec(spec));
    return fit.fits() && fit.workload.not_evaluated == std::vector<NotEvaluated>{{Unchecked::kDraResource, kGpu}};
  }

  snapshot::Snapshot node_ = Running("v1.36.0", TestNode());
};

TEST_F(DraResource, IsLeftOpenWhereTheNodeHasOrMayHaveDevices) {
  EXPECT_TRUE(IsLeftOpen(node_));
  node_.node->allocatable[kGpu] = {};  // What a device plugin leaves behind.
  EXPECT_TRUE(IsLeftOpen(node_));
  node_.dra_drivers.reset();
  EXPECT_TRUE(IsLeftOpen(node_));
  node_.dra_drivers.emplace();
  EXPECT_FALSE(IsLeftOpen(node_));
}

TEST_F(DraResource, HasACaveatWhereTheSlicesAreUnknown) {
  const auto caveats = [&](const char* limits) { return AnswerOn(node_, TestPod(Limits(limits)).Manifest()).caveats; };
  EXPECT_THAT(caveats("example.com/gpu: 1"), IsEmpty());
  node_.dra_drivers.reset();
  EXPECT_THAT(caveats("example.com/gpu: 1"), ElementsAre(DraUnknown()));
  EXPECT_THAT(caveats("cpu: 1"), IsEmpty());
}

TEST(TemplateOfANewerNode, KeepsItsDeclaredFeaturesAndSaysThatDraIsUnseen) {
  const NodeTemplate made = TemplateOfNode(Yaml(R"(status:
    capacity: {cpu: 4, memory: 8Gi}
    declaredFeatures: [UserNamespacesHostNetworkSupport]
    nodeInfo: {kubeletVersion: v1.36.2})")
                                               .View(),
                                           std::nullopt);
  EXPECT_THAT(snapshot::FeaturesOf(Imagine(made)).gated_features, ElementsAre("UserNamespacesHostNetworkSupport"));
  EXPECT_THAT(made.assumptions, testing::Contains(HasSubstr("no DRA devices")));
}

TEST(PodPool, ThatIsLeftEmptyIsExplainedAsThat) {
  const TestNode node("single-numa-node", "topologyManagerScope: pod, featureGates: {PodLevelResourceManagers: true}");
  const FitAnswer answer = AnswerOn(Running("v1.36.2", node), R"({kind: Pod, metadata: {name: p}, spec: {
      resources: {requests: {cpu: 2, memory: 2Gi}, limits: {cpu: 2, memory: 2Gi}},
      containers: [{name: a, resources: {limits: {cpu: 2, memory: 1Gi}}}, {name: b}]}})");
  EXPECT_THAT(answer.workloads.at(0).explanation.value().notes, ElementsAre(HasSubstr("leave none of the pod's")));
}

TEST_F(DraResource, IsJudgedWhereNoClaimWouldBeMade) {
  EXPECT_FALSE(IsLeftOpen(node_, "nodeName: worker"));
  snapshot::Snapshot with_plugin = Running("v1.36.0", TestNode().Devices(kGpu, 1, Ids("0")));
  with_plugin.dra_drivers = node_.dra_drivers;
  EXPECT_FALSE(IsLeftOpen(with_plugin));
  node_.node->kubelet_version = "v1.35.0";
  EXPECT_FALSE(IsLeftOpen(node_));
}

TEST_F(DraResource, StaysOpenInASnapshotAndInATemplate) {
  for (const bool known : {true, false}) {
    if (!known) node_.dra_drivers.reset();
    EXPECT_TRUE(IsLeftOpen(snapshot::ReadSnapshot(snapshot::ToJson(node_).View())));
    EXPECT_TRUE(IsLeftOpen(Imagine(ReadTemplate(ToJson(TemplateOf(node_)).View()))));
  }
}

TEST_F(DraResource, BesidePinnedCpusIsWarnedOf) {
  const auto warnings = [&](const char* cpu) {
    return FitOn(node_, TestPod(Guaranteed(cpu)).Spec("resourceClaims: [{name: gpu}]")).workload.warnings;
  };
  EXPECT_THAT(warnings("2"), ElementsAre(HasSubstr("does not see DRA devices")));
  EXPECT_THAT(warnings("1500m"), IsEmpty());
}

}  // namespace
}  // namespace estimator
