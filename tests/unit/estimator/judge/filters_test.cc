// The scheduler's filters, what a pod goes without, and what one node cannot decide.
#include "estimator/node/preparation.h"
#include "kube/objects/pod_json.h"
#include "tests/unit/support/nodes.h"

namespace estimator {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

constexpr const char* kHost = "kubernetes.io/hostname";
constexpr const char* kHard = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr const char* kSoft = "preferredDuringSchedulingIgnoredDuringExecution";

MATCHER_P(IsCalled, name, "") { return NameOf(arg) == name; }

// The names of the filters that the pod fails.
template <typename Node>
std::string Failed(const Node& node, const TestPod& pod) {
  std::vector<std::string> names;
  for (const Obstacle& obstacle : FitOn(node, pod).verdict.obstacles) names.emplace_back(NameOf(obstacle.filter));
  return fmt::to_string(fmt::join(names, " "));
}

TestNode Labelled() {
  TestNode node;
  node.spec.labels = {{"zone", "a"}, {"generation", "5"}};
  return node;
}

TestNode Tainted(const std::vector<kube::Taint>& taints) {
  TestNode node = Labelled();
  node.spec.taints = taints;
  return node;
}

TestPod Tolerating(const std::string& tolerations) { return TestPod().Spec("tolerations: [" + tolerations + "]"); }

std::string Term(const std::string& key, const std::string& op, const std::string& values = "") {
  return fmt::format("{{matchExpressions: [{{key: {}, operator: {}, values: [{}]}}]}}", key, op, values);
}

std::string Required(const std::string& terms) { return fmt::format("{}: {{nodeSelectorTerms: [{}]}}", kHard, terms); }

std::string Generations() {
  return fmt::format("{}: [{{weight: 80, preference: {}}}, {{weight: 100, preference: {}}}]", kSoft,
                     Term("generation", "In", "'5'"), Term("generation", "In", "'6'"));
}

TestPod WithAffinity(const std::string& kind, const std::string& rules) {
  return TestPod().Spec(fmt::format("affinity: {{{}: {{{}}}}}", kind, rules));
}

std::string PodsOf(const std::string& app, const std::string& key = kHost, const std::string& more = "") {
  return fmt::format("{{labelSelector: {{matchLabels: {{app: {}}}}}, topologyKey: {}, {}}}", app, key, more);
}

TestPod Drawn(const std::string& term) { return WithAffinity("podAffinity", fmt::format("{}: [{}]", kHard, term)); }
TestPod Averse(const std::string& term) {
  return WithAffinity("podAntiAffinity", fmt::format("{}: [{}]", kHard, term));
}

TestNode WithDatabase() { return Labelled().Run(TestPod().Named("db").Metadata("labels: {app: db}")); }

TEST(Filters, AreAllListedInTheSchedulersOrder) {
  snapshot::Snapshot node =
      Tainted({{"a", "1", kube::kNoSchedule}}).Run(TestPod("", "ports: [{hostPort: 80}]").Named("web")).Description();
  node.node->unschedulable = true;
  const TestPod pod =
      TestPod(Requests("cpu: 17"), "ports: [{hostPort: 80}]").Spec("nodeName: other, nodeSelector: {zone: b}");
  EXPECT_THAT(
      FitOn(node, pod).verdict.obstacles,
      ElementsAre(
          FieldsAre(IsCalled("NodeUnschedulable"), "node(s) were unschedulable", "the node is cordoned"),
          FieldsAre(IsCalled("NodeName"), "node(s) didn't match the requested node name", "the pod names other"),
          FieldsAre(IsCalled("TaintToleration"), "node(s) had untolerated taint(s)", "a=1:NoSchedule"),
          FieldsAre(IsCalled("NodeAffinity"), HasSubstr("affinity/selector"), "the label zone is a, not b"),
          FieldsAre(IsCalled("NodePorts"), HasSubstr("free ports"), "80/TCP is taken by default/web"),
          FieldsAre(IsCalled("NodeResourcesFit"), "Insufficient cpu", "wants 17, and 16 of 16 is free")));
}

TEST(Filters, ACordonYieldsToATolerationADaemonSetOrTheNodesName) {
  snapshot::Snapshot node = TestNode().Description();
  node.node->unschedulable = true;
  EXPECT_FALSE(FitOn(node, TestPod()).fits());
  EXPECT_TRUE(FitOn(node, Tolerating("{key: node.kubernetes.io/unschedulable, operator: Exists}")).fits());
  EXPECT_TRUE(AnswerOn(node, "{kind: DaemonSet, spec: {template: {spec: {containers: [{name: a}]}}}}").fits());
  const WorkloadFit named = FitOn(node, TestPod().Spec("nodeName: worker"));
  EXPECT_TRUE(named.fits());
  EXPECT_THAT(named.workload.warnings, ElementsAre(HasSubstr("bypasses the scheduler")));
}

TEST(Filters, EveryHardTaintNeedsATolerationThoughOneMayServeSeveral) {
  const TestNode node = Tainted({{"a", "1", kube::kNoSchedule}, {"b", "", kube::kNoSchedule}});
  for (const auto& [tolerations, fits] : {std::pair("{operator: Exists}", true),
                                          {"{operator: Exists, effect: NoSchedule}", true},
                                          {"{key: a, value: '1'}, {key: b}", true},
                                          {"{key: a, operator: Exists}, {key: b, operator: Equal}", true},
                                          {"{operator: Exists, effect: NoExecute}", false},
                                          {"{key: a, value: '2'}, {key: b}", false},
                                          {"{key: a, operator: Exists}", false}}) {
    EXPECT_EQ(Failed(node, Tolerating(tolerations)), fits ? "" : "TaintToleration") << tolerations;
  }
  EXPECT_EQ(Failed(Tainted({{"a", "", kube::kNoExecute}}), TestPod()), "TaintToleration");
  EXPECT_EQ(Failed(Tainted({{"a", "", kube::kPreferNoSchedule}}), TestPod()), "");
}

TEST(Filters, NodeAffinityNeedsAllOfAnyOneTerm) {
  const std::vector<std::pair<std::string, bool>> rows = {
      {Term("zone", "In", "b, a"), true},
      {Term("zone", "NotIn", "a"), false},
      {Term("absent", "In", "a"), false},
      {Term("absent", "NotIn", "a"), true},
      {Term("zone", "Exists"), true},
      {Term("zone", "DoesNotExist"), false},
      {Term("generation", "Gt", "'4'"), true},
      {Term("generation", "Lt", "'5'"), false},
      {Term("zone", "Gt", "'4'"), false},
      {Term("zone", "In", "b") + ", " + Term("zone", "In", "a"), true},
      {"{matchExpressions: [{key: zone, operator: Exists}, {key: absent, operator: Exists}]}", false},
      {"{matchFields: [{key: metadata.name, operator: In, values: [worker]}]}", true},
      {"{matchFields: [{key: metadata.name, operator: NotIn, values: [worker]}]}", false},
      {"{}", false},
  };
  for (const auto& [terms, fits] : rows)
    EXPECT_EQ(Failed(Labelled(), WithAffinity("nodeAffinity", Required(terms))), fits ? "" : "NodeAffinity") << terms;
  TestPod both = WithAffinity("nodeAffinity", Required(Term("zone", "Exists")));
  EXPECT_EQ(Failed(Labelled(), both.Spec("nodeSelector: {zone: b}")), "NodeAffinity");
}

TEST(Filters, HostPortsClashByPortProtocolAndAddress) {
  const TestNode node = TestNode().Run(TestPod("", "ports: [{hostPort: 80}, {hostPort: 53, hostIP: 10.0.0.1}]"));
  for (const auto& [port, fits] : {std::pair("hostPort: 80, hostIP: 10.0.0.2", false),
                                   {"hostPort: 80, protocol: UDP", true},
                                   {"containerPort: 80", true},
                                   {"hostPort: 53", false},
                                   {"hostPort: 53, hostIP: 10.0.0.1", false},
                                   {"hostPort: 53, hostIP: 10.0.0.2", true},
                                   {"hostPort: 53, hostIP: '::'", true}}) {
    EXPECT_EQ(Failed(node, TestPod("", fmt::format("ports: [{{{}}}]", port))), fits ? "" : "NodePorts") << port;
  }
  EXPECT_EQ(Failed(node, TestPod("", "ports: [{containerPort: 80}]").Spec("hostNetwork: true")), "NodePorts");
  EXPECT_EQ(Failed(node, TestPod().Init("", "ports: [{hostPort: 80}]")), "");
  EXPECT_EQ(Failed(node, TestPod().Init("", "restartPolicy: Always, ports: [{hostPort: 80}]")), "NodePorts");
}

TEST(Filters, APodFitsJustWhenItsEffectiveRequestIsFree) {
  const auto cpu = [](int count) { return Requests(fmt::format("cpu: {}", count)); };
  const std::vector<std::pair<TestPod, int>> rows = {
      {TestPod(cpu(2)).App(cpu(1)), 3000},
      {TestPod(cpu(2)).Sidecar(cpu(1)), 3000},
      {TestPod(cpu(2)).Sidecar(cpu(1)).Init(cpu(4)), 5000},
      {TestPod(cpu(2)).Init(cpu(4)).Sidecar(cpu(1)), 4000},
      {TestPod().Spec("overhead: {cpu: 250m}"), 250},
      {TestPod(cpu(1)).Spec("resources: {requests: {cpu: 6}}, overhead: {cpu: 250m}"), 6250},
      {TestPod(Limits("cpu: 2")), 2000},
  };
  const auto with_free = [](int milli) {
    return TestNode().Run(TestPod(Requests(fmt::format("cpu: {}m", 16'000 - milli))));
  };
  for (const auto& [pod, milli] : rows) {
    EXPECT_EQ(Failed(with_free(milli), pod), "") << pod.Manifest();
    EXPECT_EQ(Failed(with_free(milli - 1), pod), "NodeResourcesFit") << pod.Manifest();
  }
}

TEST(Filters, AResizingPodCountsAtItsLargestUnlessTheResizeIsInfeasible) {
  const auto free_beside = [](int spec, int running, int allocated, const char* reason) {
    const Json pod = Yaml(fmt::format(R"(
metadata: {{name: resizing}}
spec: {{containers: [{{name: a, resources: {{requests: {{cpu: {}}}}}}}]}}
status:
  conditions: [{{type: PodResizePending, reason: {}}}]
  containerStatuses: [{{name: a, resources: {{requests: {{cpu: {}}}}}, allocatedResources: {{cpu: {}}}}}])",
                                      spec, reason, running, allocated));
    return FitOn(TestNode().Run(kube::ReadPod(pod.View())), TestPod(Requests("cpu: 1"))).replicas;
  };
  EXPECT_EQ(free_beside(6, 2, 2, "Deferred"), 10);
  EXPECT_EQ(free_beside(2, 5, 3, "Deferred"), 11);
  EXPECT_EQ(free_beside(2, 3, 4, "Deferred"), 12);
  EXPECT_EQ(free_beside(60, 2, 2, "Infeasible"), 14);
}

TEST(Filters, TerminatingPodsCountAndFinishedOnesDoNot) {
  kube::Pod resident = TestPod(Requests("cpu: 16")).Read();
  resident.terminating = true;
  EXPECT_FALSE(FitOn(TestNode().Run(resident), TestPod(Requests("cpu: 1"))).fits());
  resident.finished = true;
  EXPECT_TRUE(FitOn(TestNode().Run(resident), TestPod(Requests("cpu: 1"))).fits());
}

TEST(Filters, NoRequestFitsAnOvercommittedNodeButNotAFullOne) {
  const TestPod greedy(Requests("cpu: 20"));
  EXPECT_TRUE(FitOn(TestNode().Run(greedy), TestPod(Requests("cpu: 0")).App(Limits("example.com/gpu: 0"))).fits());
  EXPECT_THAT(FitOn(TestNode("none", "maxPods: 1").Run(greedy), TestPod()).limited_by, StartsWith("Too many pods"));
  EXPECT_EQ(FitOn(TestNode(), TestPod(Limits("example.com/gpu: 1"))).limited_by,
            "Insufficient example.com/gpu: the node has none");
}

TEST(Filters, PodAffinityIsDecidedWhereOneNodeCanTell) {
  enum class Expect : uint8_t { kFits, kFails, kNotEvaluated };
  const std::vector<std::pair<TestPod, Expect>> rows = {
      {Drawn(PodsOf("db")), Expect::kFits},
      {Drawn(PodsOf("db", "zone")), Expect::kFits},
      {Drawn(PodsOf("cache")), Expect::kFails},
      {Drawn(PodsOf("cache", "zone")), Expect::kNotEvaluated},
      {Drawn(PodsOf("db", "rack")), Expect::kFails},
      {Drawn(PodsOf("db")).Metadata("namespace: other"), Expect::kFails},
      {Drawn(PodsOf("db", kHost, "namespaces: [default]")).Metadata("namespace: other"), Expect::kFits},
      {Drawn(PodsOf("db", kHost, "namespaceSelector: {}")).Metadata("namespace: other"), Expect::kFits},
      {Drawn(PodsOf("db", kHost, "namespaceSelector: {matchLabels: {team: a}}")), Expect::kNotEvaluated},
      {Drawn(PodsOf("web")).Metadata("labels: {app: web}"), Expect::kNotEvaluated},
      {Drawn("{topologyKey: kubernetes.io/hostname}"), Expect::kFails},
      {Drawn("{topologyKey: zone}"), Expect::kFails},
      {Averse(PodsOf("db")), Expect::kFails},
      {Averse(PodsOf("db", "zone")), Expect::kFails},
      {Averse(PodsOf("db", "rack")), Expect::kFits},
      {Averse(PodsOf("cache")), Expect::kFits},
      {Averse(PodsOf("cache", "zone")), Expect::kNotEvaluated},
      {Averse(PodsOf("db", kHost, "matchLabelKeys: [track]")).Metadata("labels: {track: canary}"), Expect::kFits},
  };
  for (const auto& [pod, expect] : rows) {
    SCOPED_TRACE(pod.Manifest());
    EXPECT_EQ(Failed(WithDatabase(), pod), expect == Expect::kFails ? "InterPodAffinity" : "");
    EXPECT_EQ(FitOn(WithDatabase(), pod).workload.not_evaluated.size(), expect == Expect::kNotEvaluated ? 1U : 0U);
  }
}

TEST(Filters, AResidentsAntiAffinityKeepsANewcomerOut) {
  const TestNode node = TestNode().Run(Averse(PodsOf("web")));
  EXPECT_THAT(FitOn(node, TestPod().Metadata("labels: {app: web}")).limited_by,
              HasSubstr("existing pods anti-affinity"));
  EXPECT_TRUE(FitOn(node, TestPod().Metadata("labels: {app: db}")).fits());
}

TEST(Filters, SpreadNeedsItsLabelAndIsOtherwiseNotEvaluated) {
  const TestPod pod =
      TestPod().Spec("topologySpreadConstraints: [{topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]");
  EXPECT_EQ(Failed(TestNode(), pod), "PodTopologySpread");
  EXPECT_EQ(Failed(Labelled(), pod), "");
  EXPECT_THAT(TextsOf(FitOn(Labelled(), pod).workload.not_evaluated), ElementsAre(HasSubstr("topology spread")));
}

snapshot::Snapshot WithCnr(const std::string& cnr) {
  snapshot::Snapshot node = TestNode().Description();
  AddCnr(Yaml(cnr).View(), node);
  return node;
}

TestPod AtLevel(const std::string& level, const std::string& resources = "") {
  return TestPod(resources).Metadata("annotations: {katalyst.kubewharf.io/qos_level: " + level + "}");
}

TEST(CnrFilters, ATaintAppliesToItsQosLevelAlone) {
  const auto tainted = [](const std::string& fields) {
    return WithCnr("spec: {taints: [{key: hot, " + fields + "}]}");
  };
  for (const char* fields : {"qosLevel: reclaimed_cores, effect: NoSchedule", "effect: NoScheduleForReclaimedTasks"}) {
    EXPECT_EQ(Failed(tainted(fields), AtLevel("reclaimed_cores")), "CustomNodeResourceTaints") << fields;
    EXPECT_EQ(Failed(tainted(fields), AtLevel("dedicated_cores")), "") << fields;
    EXPECT_EQ(Failed(tainted(fields), TestPod()), "") << fields;
  }
  const snapshot::Snapshot shared = tainted("qosLevel: shared_cores, effect: NoSchedule");
  EXPECT_EQ(Failed(shared, TestPod()), "CustomNodeResourceTaints");
  EXPECT_EQ(Failed(shared, Tolerating("{key: hot, operator: Exists}")), "");
  EXPECT_THAT(FitOn(tainted("qosLevel: shared_cores, effect: PreferNoSchedule"), TestPod()).relaxation.tolerated,
              ElementsAre(FieldsAre("hot", "", "PreferNoSchedule")));
}

TEST(CnrFilters, ReclaimedResourcesComeFromTheCnrAndBindOnlyTheScheduler) {
  const std::string resource = "resource.katalyst.kubewharf.io/reclaimed_millicpu";
  snapshot::Snapshot node = WithCnr("status: {resources: {allocatable: {" + resource + ": 5k}}}");
  const TestPod pod = AtLevel("reclaimed_cores", Limits(resource + ": 2k"));
  EXPECT_EQ(FitOn(node, pod).replicas, 2);
  const TestPod large = AtLevel("reclaimed_cores", Limits(resource + ": 6k"));
  EXPECT_EQ(Failed(node, large), "QoSAwareNodeResourcesFit");
  EXPECT_FALSE(FitOn(node, large).verdict.rejection);
  EXPECT_EQ(Failed(TestNode(), pod), "QoSAwareNodeResourcesFit");

  node.cnr.reset();
  EXPECT_EQ(Failed(node, large), "");
  EXPECT_THAT(TextsOf(FitOn(node, large).workload.not_evaluated),
              ElementsAre(HasSubstr("CNR's taints"), HasSubstr(resource)));
}

TEST(NotEvaluated, ListsWhatAManifestLeavesToTheCluster) {
  const std::vector<std::pair<TestPod, std::string>> rows = {
      {TestPod().Spec("volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]"), "volumes"},
      {TestPod().Spec("volumes: [{name: v, ephemeral: {volumeClaimTemplate: {}}}]"), "volumes"},
      {TestPod().Spec("resourceClaims: [{name: gpu}]"), "resource claims"},
      {TestPod().Spec("runtimeClassName: kata"), "runtime class"},
      {TestPod().Metadata("annotations: {k8s.v1.cni.cncf.io/networks: sriov}"), "Multus"},
      {TestPod().Spec("schedulingGates: [{name: quota}]"), "scheduling gates"},
      {TestPod().Spec("schedulerName: volcano"), "its own scheduler"},
      {TestPod().Spec("securityContext: {supplementalGroupsPolicy: Strict}"), "supplementalGroupsPolicy"},
      {TestPod("", "securityContext: {appArmorProfile: {type: Localhost}}"), "AppArmor"},
      {TestPod(Requests("ephemeral-storage: 1Gi")), "ephemeral-storage"},
  };
  for (const auto& [pod, subject] : rows) {
    const WorkloadFit fit = FitOn(TestNode(), pod);
    EXPECT_TRUE(fit.fits()) << subject;
    EXPECT_THAT(TextsOf(fit.workload.not_evaluated), ElementsAre(StartsWith(subject)));
  }
  const TestPod plain = TestPod().Spec("volumes: [{name: v, emptyDir: {}}], schedulerName: default-scheduler");
  EXPECT_THAT(TextsOf(FitOn(TestNode(), plain).workload.not_evaluated), IsEmpty());
}

TEST(NotEvaluated, ListsLabelsAndPortsWhereTheClusterIsUnknown) {
  snapshot::Snapshot node = TestNode().Description();
  node.node.reset();
  const WorkloadFit fit = FitOn(node, TestPod("", "ports: [{hostPort: 80}]").Spec("nodeSelector: {zone: b}"));
  EXPECT_TRUE(fit.fits());
  EXPECT_THAT(TextsOf(fit.workload.not_evaluated), ElementsAre(StartsWith("node selector"), StartsWith("host ports")));
}

TEST(Relax, NamesJustTheUnmetPreferencesHeaviestFirst) {
  const auto unmet_on = [](const char* generation) {
    TestNode node;
    node.spec.labels = {{"generation", generation}};
    const WorkloadFit fit = FitOn(node, WithAffinity("nodeAffinity", Generations()));
    EXPECT_TRUE(fit.fits());
    return fit.relaxation.unmet;
  };
  const auto five = FieldsAre(IsCalled("nodeAffinity"), 0, 80, "generation in (5)");
  const auto six = FieldsAre(IsCalled("nodeAffinity"), 1, 100, "generation in (6)");
  EXPECT_THAT(unmet_on("5"), ElementsAre(six));
  EXPECT_THAT(unmet_on("6"), ElementsAre(five));
  EXPECT_THAT(unmet_on("4"), ElementsAre(six, five));
}

TEST(Relax, ALaterRequiredAlternativeCostsNoPreference) {
  const std::string required = Required(Term("zone", "In", "b") + ", " + Term("zone", "In", "a"));
  const Relaxation relaxation =
      FitOn(Labelled(), WithAffinity("nodeAffinity", required + ", " + Generations())).relaxation;
  EXPECT_EQ(relaxation.required_term, 1U);
  EXPECT_THAT(relaxation.unmet, ElementsAre(testing::Field(&Preference::weight, 100)));
}

TEST(Relax, ASoftTaintIsReportedOnlyWhenNeededAndCostsNoRequiredTerm) {
  const TestNode node = Tainted({{"busy", "", kube::kPreferNoSchedule}});
  const TestPod pod = WithAffinity("nodeAffinity", Required(Term("zone", "In", "a") + ", " + Term("zone", "In", "b")));
  const WorkloadFit fit = FitOn(node, pod);
  EXPECT_TRUE(fit.fits());
  EXPECT_EQ(fit.relaxation.required_term, 0U);
  EXPECT_EQ(fit.relaxation.tolerated, node.spec.taints);
  EXPECT_THAT(FitOn(Labelled(), pod).relaxation.tolerated, IsEmpty());
  EXPECT_THAT(FitOn(node, Tolerating("{key: busy}")).relaxation.tolerated, IsEmpty());
}

TEST(Relax, CoversPreferencesAmongPodsOrSaysThatItCannot) {
  const auto preferring = [](const char* kind, const std::string& term) {
    return FitOn(WithDatabase(),
                 WithAffinity(kind, fmt::format("{}: [{{weight: 7, podAffinityTerm: {}}}]", kSoft, term)));
  };
  EXPECT_THAT(preferring("podAffinity", PodsOf("db")).relaxation.unmet, IsEmpty());
  EXPECT_THAT(preferring("podAffinity", PodsOf("cache")).relaxation.unmet,
              ElementsAre(FieldsAre(IsCalled("podAffinity"), 0, 7, "app in (cache) by kubernetes.io/hostname")));
  EXPECT_THAT(preferring("podAntiAffinity", PodsOf("db")).relaxation.unmet,
              ElementsAre(FieldsAre(IsCalled("podAntiAffinity"), 0, 7, HasSubstr("app in (db)"))));
  const WorkloadFit by_zone = preferring("podAffinity", PodsOf("cache", "zone"));
  EXPECT_THAT(by_zone.relaxation.unmet, IsEmpty());
  EXPECT_THAT(TextsOf(by_zone.workload.not_evaluated), ElementsAre(StartsWith("a preferred pod affinity")));
}

TEST(Relax, ASoftSpreadIsNotPassedInSilence) {
  const WorkloadFit fit =
      FitOn(TestNode(),
            TestPod().Spec("topologySpreadConstraints: [{topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}]"));
  EXPECT_TRUE(fit.fits());
  EXPECT_THAT(TextsOf(fit.workload.not_evaluated), Contains(HasSubstr("spread")));
}

TEST(Relax, RemembersNothingAndLeavesThePodAsItWas) {
  const auto model = Tainted({{"busy", "", kube::kPreferNoSchedule}}).Model();
  const Input input = ReadWorkloads(WithAffinity("nodeAffinity", Generations()).Manifest());
  const kube::Constraints before = *input.workloads.front().pod->constraints;
  for (int call = 0; call < 3; ++call) {
    const Relaxation relaxation = Fit(model, input).workloads.front().relaxation;
    EXPECT_EQ(relaxation.unmet.size(), 1U);
    EXPECT_EQ(relaxation.tolerated.size(), 1U);
  }
  EXPECT_TRUE(*input.workloads.front().pod->constraints == before);
}

}  // namespace
}  // namespace estimator
