// Whole answers: replicas, explanations, caveats and snapshots.
#include "estimator/fit/fit.h"

#include <chrono>
#include <random>

#include "estimator/fit/fit_json.h"
#include "estimator/node/preparation.h"
#include "kube/objects/pod_json.h"
#include "snapshot/format/snapshot_json.h"
#include "tests/unit/support/nodes.h"

namespace estimator {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

TEST(Fit, PlacesWorkloadsOneAfterAnotherAndHeadlinesTheFirstThatFails) {
  const FitAnswer answer =
      AnswerOn(TestNode(kSingleNuma),
               TestPod(Guaranteed(5)).Named("a").Manifest() + TestPod(Guaranteed(4)).Named("b").Deployment(3) +
                   TestPod(Guaranteed(3)).Named("c").Manifest() + TestPod(Guaranteed(1)).Manifest());
  std::vector<int64_t> placed;
  placed.reserve(answer.workloads.size());
  for (const WorkloadFit& fit : answer.workloads) placed.push_back(fit.placed);
  ASSERT_THAT(placed, ElementsAre(1, 2, 1, 0));
  EXPECT_FALSE(answer.fits());
  EXPECT_EQ(answer.headline, 1U);
  EXPECT_EQ(answer.workloads[2].verdict.admission.containers.at(0).cpus, Ids("5-7"));
  EXPECT_THAT(answer.workloads[1].explanation->shortages.at(0).holders,
              ElementsAre(FieldsAre("Deployment default/b", 8000), FieldsAre("Pod default/a", 5000)));
}

TEST(Fit, AWorkloadScaledToZeroFitsAndTakesNothing) {
  const FitAnswer answer =
      AnswerOn(TestNode(), TestPod(Guaranteed(99)).Deployment(0) + TestPod(Guaranteed(16)).Manifest());
  EXPECT_TRUE(answer.fits());
  EXPECT_EQ(answer.headline, 1U);
  EXPECT_EQ(answer.workloads[0].replicas, 0);
}

TEST(Fit, CountsReplicasAndSaysWhatStopsTheNext) {
  const TestNode node = TestNode(kSingleNuma, "maxPods: 20").Devices(kGpu, 3, Ids("0"));
  const std::string apart =
      "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
      "[{labelSelector: {}, topologyKey: kubernetes.io/hostname}]}}";
  struct Row {
    TestPod pod;
    int64_t replicas;
    std::string limit;
  };
  const std::vector<Row> rows = {
      {TestPod(), 20, "Too many pods"},
      {TestPod(Requests("cpu: 1500m")), 10, "Insufficient cpu: wants 1500m, and 1 of 16 is free"},
      {TestPod(Requests("memory: 10Gi")), 3, "Insufficient memory"},
      {TestPod(Guaranteed(3)), 4, "TopologyAffinityError"},
      {TestPod(Guaranteed(9)), 0, "TopologyAffinityError"},
      {TestPod(Limits("example.com/gpu: 1")), 3, "Insufficient example.com/gpu"},
      {TestPod("", "ports: [{hostPort: 80}]"), 1, "node(s) didn't have free ports"},
      {TestPod().Spec(apart), 1, "node(s) didn't match pod anti-affinity"},
      {TestPod(Requests("cpu: 5")).Spec("nodeName: worker"), 3, "OutOfcpu"},
  };
  for (const Row& row : rows) {
    for (const int64_t wanted : {0, 1, 2, 50}) {
      SCOPED_TRACE(row.pod.Deployment(wanted));
      const WorkloadFit fit = AnswerOn(node, row.pod.Deployment(wanted)).workloads.front();
      EXPECT_EQ(fit.placed, std::min(wanted, row.replicas));
      EXPECT_EQ(fit.replicas, row.replicas);
      EXPECT_THAT(fit.limited_by, StartsWith(row.limit));
    }
  }
}

TEST(Fit, APodThatIsBoundCountsBeforeTheKubeletHasSeenIt) {
  const TestPod pod(Guaranteed(4));
  EXPECT_TRUE(FitOn(TestNode(kSingleNuma).FreeCpus({4, 0}), pod).fits());
  EXPECT_FALSE(FitOn(TestNode(kSingleNuma).FreeCpus({4, 0}).Bind(pod), pod).fits());
  EXPECT_TRUE(FitOn(TestNode(kSingleNuma).FreeCpus({4, 2}).Bind(TestPod(Guaranteed(5))), pod).fits());
}

TEST(Fit, OnlyTheFirstHundredWorkloadsAreExplained) {
  std::string manifests;
  for (int i = 0; i < 111; ++i) manifests += TestPod().Manifest();
  const FitAnswer answer = AnswerOn(TestNode(), manifests);
  EXPECT_TRUE(answer.workloads[99].explanation);
  EXPECT_FALSE(answer.workloads[100].explanation);
  EXPECT_EQ(answer.headline, 110U);
  EXPECT_THAT(answer.workloads[110].limited_by, StartsWith("Too many pods"));
}

TEST(Explain, SaysWhatIsShortOnWhichNumaNodeAndWhoHoldsIt) {
  const TestNode node = TestNode(kSingleNuma).FreeCpus({3, 6}).Devices(kGpu, 2, Ids("0"));
  const Explanation explanation = *FitOn(node, TestPod(Guaranteed(5, "1Gi", "example.com/gpu: 1"))).explanation;
  EXPECT_EQ(explanation.container, "app");
  EXPECT_THAT(explanation.table,
              ElementsAre(FieldsAre("cpu", 5000, ElementsAre(3000, 6000)), FieldsAre(kGpu, 1, ElementsAre(2, 0))));
  EXPECT_THAT(explanation.shortages,
              ElementsAre(FieldsAre("cpu", 0_numa, 5000, 3000, ElementsAre(FieldsAre("default/busy-0", 5000)), 0U),
                          FieldsAre(kGpu, 1_numa, 1, 0, IsEmpty(), 0U)));
  EXPECT_THAT(explanation.notes, ElementsAre(HasSubstr("the container wants on one NUMA node")));
}

TEST(Explain, ShowsWhatIsLeftForTheContainerThatFailsOrInPodScopeForThePod) {
  const TestPod pod = TestPod(Guaranteed(4)).App(Guaranteed(5));
  const Explanation second = *FitOn(TestNode(kSingleNuma).FreeCpus({6, 4}), pod).explanation;
  EXPECT_EQ(second.container, "app2");
  EXPECT_THAT(second.table, ElementsAre(FieldsAre("cpu", 5000, ElementsAre(2000, 4000))));
  const Explanation whole = *FitOn(TestNode(kSingleNuma, kPodScope).FreeCpus({6, 4}), pod).explanation;
  EXPECT_EQ(whole.container, "");
  EXPECT_THAT(whole.table, ElementsAre(FieldsAre("cpu", 9000, ElementsAre(6000, 4000))));
}

TEST(Explain, NamesTheLargestHoldersAndCountsTheRest) {
  TestNode node;
  for (int i = 1; i <= 25; ++i)
    node.Run(TestPod(Requests(fmt::format("memory: {}Mi", i))).Named(fmt::format("p{}", i)));
  const Shortage shortage = FitOn(node, TestPod(Requests("memory: 32Gi"))).explanation->shortages.at(0);
  EXPECT_THAT(shortage, FieldsAre("memory", std::nullopt, 32 * kGi, (32 * kGi) - (325 * kMi), testing::SizeIs(20), 5U));
  EXPECT_THAT(shortage.holders.at(0), FieldsAre("default/p25", 25 * kMi));
}

TEST(Explain, NotesTheMemoryGroupsThatFiguresDoNotShow) {
  const auto notes = [](const char* resident, const char* newcomer) {
    const TestNode node = TestNode("restricted", kStaticMemory).Bind(TestPod(Guaranteed("500m", resident)));
    return FitOn(node, TestPod(Guaranteed("500m", newcomer))).explanation->notes;
  };
  EXPECT_THAT(notes("20Gi", "1Gi"), Contains(HasSubstr("0,1 hold a pod's memory together")));
  EXPECT_THAT(notes("1Gi", "20Gi"), Contains(HasSubstr("already holds all of another pod's memory")));
}

TEST(NearestFit, CutsOnlyWhatIsShortAndNoMoreThanItMust) {
  const auto nearest = [](const TestNode& node, const std::string& resources) {
    return kube::EffectiveRequests(FitOn(node, TestPod(resources)).nearest.value());
  };
  EXPECT_EQ(nearest(TestNode(kSingleNuma).FreeCpus({3, 5}), Guaranteed(6)), Amounts("cpu: 5, memory: 1Gi"));
  EXPECT_EQ(nearest(TestNode(kSingleNuma, kStaticMemory), Guaranteed(2, "20Gi")), Amounts("cpu: 2, memory: 16Gi"));
  EXPECT_EQ(nearest(TestNode(), Requests("cpu: 20, memory: 40Gi")), Amounts("cpu: 16, memory: 32Gi"));
  EXPECT_EQ(nearest(TestNode().Devices(kGpu, 3, Ids("0")), Limits("example.com/gpu: 4")),
            Amounts("example.com/gpu: 3"));
  EXPECT_EQ(
      nearest(TestNode("none", "cpuManagerPolicyOptions: {full-pcpus-only: true}", {.threads = 2}), Guaranteed(3)),
      Amounts("cpu: 4, memory: 1Gi"));
  EXPECT_FALSE(FitOn(TestNode(), TestPod(Guaranteed(99)).Spec("nodeSelector: {zone: b}")).nearest);
}

TEST(NearestFit, DoesNotTurnSharedCpusIntoExclusiveOnes) {
  const auto model = TestNode().FreeCpus({3, 0}).Model();
  const FitAnswer answer = Fit(model, ReadWorkloads(TestPod(Guaranteed("3500m")).Manifest()));
  EXPECT_EQ(DemandOf(*model, answer.workloads.front().nearest.value()).of_managers.containers.at(0).cpus, 0U);
}

TEST(NearestFit, CountsAnExtendedResourceWhateverItsNameEndsIn) {
  for (const std::string resource : {"volcano.sh/gpu-memory", "example.com/fast-storage"}) {
    TestNode node;
    node.spec.more_capacity[resource] = kube::Quantity::Count(3000);
    const kube::Pod nearest = FitOn(node, TestPod(Limits(resource + ": 4000"))).nearest.value();
    EXPECT_EQ(kube::EffectiveRequests(nearest).at(resource).Value(), 3000) << resource;
    EXPECT_EQ(kube::Rounded(resource, kube::Quantity::Count(3000)), "3000");
  }
}

TEST(HugeAmounts, OfCpuInPodScopeDoNotOverflowTheExplanation) {
  const TestPod pod = TestPod(Guaranteed("5P")).App(Guaranteed("5P")).App(Guaranteed("5P"));
  const Explanation explanation = FitOn(TestNode(kSingleNuma, kPodScope), pod).explanation.value();
  EXPECT_EQ(explanation.table.at(0).wanted, ToAmount(kube::kCpu, kube::Quantity::Parse("15P")));
}

TEST(HugeAmounts, OfManyReplicasDoNotOverflowWhatIsRequested) {
  snapshot::Snapshot node = TestNode("none", "maxPods: 3000").Description();
  node.cnr.reset();  // So that nothing limits what is reclaimed.
  const auto model = MakeModel(node);
  const kube::Pod pod = TestPod(Limits(std::string(kube::kReclaimedMemory) + ": 4Pi")).Read();
  const Demand demand = DemandOf(*model, pod);
  NodeState state = model->state;
  Placer placer(*model, state, demand);
  Effort effort(kEffortForOnePod);
  for (int i = 0; i < 3000; ++i) ASSERT_TRUE(placer.Place(effort));
  EXPECT_THAT(state.requested, testing::Each(testing::Ge(0)));
}

TEST(NearestFit, KeepsAPodLevelRequestAtOrAboveItsContainersSum) {
  const TestPod pod = TestPod(Requests("cpu: 3")).App(Requests("cpu: 3")).Spec("resources: {requests: {cpu: 6}}");
  const kube::Pod nearest = FitOn(TestNode().FreeCpus({4, 0}), pod).nearest.value();
  EXPECT_LE(kube::ContainerPeak(nearest, &kube::RequestsAndLimits::requests).at("cpu"),
            nearest.pod_resources->requests.at("cpu"));
}

TEST(NearestFit, FitsWhenItIsAskedAboutAndKeepsItsQosClass) {
  int found = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    const auto resources = [&] {
      const std::string memory = fmt::format("{}Gi", 1 + (random() % 20));
      const std::string gpus = fmt::format("example.com/gpu: {}", random() % 4);
      return Guaranteed(1 + (random() % 9), memory, gpus);
    };
    TestNode node(std::string(kube::kTopologyPolicies.at(seed % 4)),
                  fmt::format("{}, {}", kStaticMemory, seed % 8 < 4 ? kPodScope : ""));
    node.Devices(kGpu, 2, Ids("0")).Devices(kGpu, 2, Ids("1")).Bind(TestPod(resources()).Named("first"));
    TestPod pod(resources());
    if (random() % 2 == 0) pod.Init(resources());
    if (random() % 2 == 0) pod.App(resources());
    const WorkloadFit fit = FitOn(node, pod);
    if (!fit.nearest) continue;
    ++found;
    const Input smaller{.workloads = {{.kind = "Pod", .pod = std::make_shared<const kube::Pod>(*fit.nearest)}}};
    ASSERT_TRUE(Fit(node.Model(), smaller).fits()) << "seed " << seed;
    ASSERT_EQ(kube::QosOf(*fit.nearest), kube::QosClass::kGuaranteed) << "seed " << seed;
  }
  EXPECT_GT(found, 100);
}

// On NUMA node 0, gpu0 and nic0 are behind one switch, and gpu1 and nic1 behind another.
TestNode WithSwitches(const std::vector<kube::DeviceId>& taken) {
  TestNode node(kSingleNuma);
  for (const std::string number : {"0", "1"}) {
    for (const bool gpu : {true, false}) {
      const std::string name = (gpu ? "gpu" : "nic") + number;
      node.spec.machine.devices.push_back({.kind = gpu ? topology::DeviceKind::kGpu : topology::DeviceKind::kNic,
                                           .address = "address-" + name,
                                           .name = name,
                                           .numa = 0_numa,
                                           .pcie_switch = "switch" + number});
      node.spec.devices[{gpu ? kGpu : kNic, name}] = Ids("0");
    }
  }
  for (const kube::DeviceId& device : taken)
    node.Run(TestPod(Limits(device.resource + ": 1")).Named("has-" + device.id), {.devices = {{device, Ids("0")}}});
  return node;
}

TEST(Fit, WarnsWhenTheFreeGpuAndNicAreBehindDifferentSwitches) {
  const TestPod pod(Limits("example.com/gpu: 1, example.com/nic: 1"));
  const TestNode crossed = WithSwitches({{kGpu, "gpu1"}, {kNic, "nic0"}});
  const WorkloadFit fit = FitOn(crossed, pod);
  EXPECT_TRUE(fit.fits());
  EXPECT_THAT(fit.workload.warnings,
              ElementsAre(AllOf(HasSubstr("gpu0 is behind switch0"), HasSubstr("nic1 is behind switch1"))));
  EXPECT_THAT(FitOn(WithSwitches({{kGpu, "gpu1"}}), pod).workload.warnings, IsEmpty());
  EXPECT_THAT(FitOn(crossed, TestPod(Limits("example.com/gpu: 1"))).workload.warnings, IsEmpty());
}

TEST(Caveats, NameEachSettingThatIsNotModelled) {
  for (const auto& [config, name] :
       {std::pair("cpuManagerPolicyOptions: {novel: true}", "CPU manager option novel"),
        {"topologyManagerPolicyOptions: {novel: '3'}", "option novel"},
        {"featureGates: {DRANodeAllocatableResources: true}", "gate DRANodeAllocatableResources"}}) {
    EXPECT_THAT(TextsOf(AnswerOn(TestNode("none", config), TestPod().Manifest()).caveats),
                ElementsAre(HasSubstr(name)));
  }
  EXPECT_THAT(TextsOf(TestNode("novel").Model()->caveats), ElementsAre(HasSubstr("policy novel")));
  EXPECT_THAT(TextsOf(TestNode("none", "cpuManagerPolicyOptions: {novel: false}").Model()->caveats), IsEmpty());
}

TEST(Caveats, NameAKubeletOutsideTheCheckedVersions) {
  snapshot::Snapshot node = TestNode().Description();
  for (const auto& [version, modelled] :
       {std::pair("v1.31.9", false), {"v1.32.0", true}, {"v1.34.3-eks-1", true}, {"v1.99.0", false}, {"dev", false}}) {
    node.node->kubelet_version = version;
    EXPECT_EQ(MakeModel(node)->caveats.size(), modelled ? 0U : 1U) << version;
  }
}

TEST(Fit, IgnoresPodLevelResourcesOnAKubeletThatHasThemOff) {
  snapshot::Snapshot node = TestNode().Description();
  node.node->kubelet_version = "v1.33.1";
  const TestPod pod = TestPod().Spec("resources: {requests: {cpu: 17}}");
  EXPECT_TRUE(FitOn(node, pod).fits());
  EXPECT_THAT(FitOn(node, pod).workload.warnings, ElementsAre(HasSubstr("spec.resources is ignored")));
  node.kubelet_config->feature_gates["PodLevelResources"] = "true";
  EXPECT_FALSE(FitOn(node, pod).fits());
}

TEST(Caveats, StaleStateIsSaidWithItsAgeAndUnreadStateIsNoAnswer) {
  const WallTime read = ParseTime("2025-01-01T00:00:00Z");
  snapshot::Snapshot snapshot = TestNode().Description();
  snapshot.imagined = false;
  snapshot.taken = read + std::chrono::seconds(30);
  snapshot.sources = {{snapshot::Source::kKubelet, {{"no socket"}, read}}};
  const FitAnswer answer = AnswerOn(PrepareForJudging(snapshot), TestPod().Manifest());
  EXPECT_THAT(TextsOf(answer.caveats),
              ElementsAre(HasSubstr("stale: kubelet was last read at 2025-01-01T00:00:00Z: no socket")));
  EXPECT_EQ(AgeInSeconds(ReadAt(answer.model->snapshot), read + std::chrono::seconds(45)), 45.0);
  snapshot.sources[0].health.last_success.reset();
  EXPECT_EQ(KindOfFailure([&] { PrepareForJudging(snapshot); }), ErrorKind::kUnavailable);
}

TEST(Caveats, AMachineWithoutAKubeletIsTakenForAnEmptyStrictNode) {
  const snapshot::Snapshot node =
      PrepareForJudging({.machine = std::make_shared<const topology::Machine>(MachineOf({}))});
  const FitAnswer answer = AnswerOn(node, TestPod(Guaranteed(5)).Manifest());
  EXPECT_EQ(answer.workloads.front().replicas, 2);
  EXPECT_THAT(TextsOf(answer.caveats), ElementsAre(StartsWith("there is no kubelet")));
}

TEST(Caveats, AGuessAtTheKubeletsChoiceOfDevicesIsSaidOnceItMatters) {
  const TestNode node = TestNode("best-effort").Devices(kGpu, 2, Ids("0")).Devices(kGpu, 2, Ids("1"));
  const std::string three = TestPod(Limits("example.com/gpu: 3")).Manifest();
  EXPECT_THAT(TextsOf(AnswerOn(node, three).caveats), IsEmpty());
  EXPECT_THAT(TextsOf(AnswerOn(node, three + TestPod(Guaranteed(2, "1Gi", "example.com/gpu: 1")).Manifest()).caveats),
              ElementsAre(HasSubstr("picks at random")));
}

snapshot::Snapshot Reread(const snapshot::Snapshot& node) {
  return snapshot::ReadSnapshot(Json::Parse(ToJson(node).Dump()).View());
}

TEST(SnapshotFile, GivesTheSameAnswersAsTheNode) {
  TestNode node("restricted",
                fmt::format("{}, {}, reservedSystemCPUs: '0', cpuManagerPolicyOptions: {{full-pcpus-only: true}}",
                            kStaticMemory, kPodScope),
                {.cores = 4, .threads = 2, .hugepages = {{kGi, 2}}});
  node.spec.taints = {{"busy", "", kube::kPreferNoSchedule}};
  node.Devices(kGpu, 2, Ids("1"))
      .Run(TestPod(Guaranteed(2, "10Gi", "example.com/gpu: 1")).Named("pinned").Spec("priority: 3"),
           {Ids("4,12"), {{"memory", 10 * kGi, Ids("1")}}, {{{kGpu, "device-0"}, Ids("1")}}})
      .Run(TestPod(Requests("cpu: 1"), "ports: [{hostPort: 80}]").Named("web"))
      .Bind(TestPod(Guaranteed(2)).Init(Guaranteed(4)).Named("waiting"));
  snapshot::Snapshot original = node.Description();
  original.imagined = false;
  AddCnr(Yaml("spec: {taints: [{key: hot, qosLevel: reclaimed_cores, effect: NoSchedule}]}").View(), original);
  const snapshot::Snapshot copy = Reread(original);
  EXPECT_EQ(ToJson(copy), ToJson(original));
  for (const TestPod& pod : {TestPod(Guaranteed(2)), TestPod(Guaranteed(3)), TestPod("", "ports: [{hostPort: 80}]"),
                             TestPod(Guaranteed(2, "8Gi", "example.com/gpu: 2, hugepages-1Gi: 1Gi")),
                             TestPod().Metadata("annotations: {katalyst.kubewharf.io/qos_level: reclaimed_cores}")}) {
    const FitOptions options{.evict = true, .priority = 10};
    EXPECT_EQ(ToJson(AnswerOn(copy, pod.Manifest(), options), {}),
              ToJson(AnswerOn(original, pod.Manifest(), options), {}));
  }
}

TEST(SnapshotFile, KeepsTheRoomOfAWaitingPodThatToleratesTheNodesTaint) {
  TestNode node;
  node.spec.taints = {{"dedicated", "", kube::kNoExecute}};
  const TestPod pod = TestPod(Guaranteed(10)).Spec("tolerations: [{key: dedicated}]");
  EXPECT_FALSE(FitOn(node.Bind(pod), pod).fits());
  EXPECT_FALSE(FitOn(Reread(node.Description()), pod).fits());
}

// The command asks the agent for its snapshot, and judges that.
TEST(SnapshotFile, KeepsTheCaveatOfAPodWithATolerationOfAnUnknownKind) {
  const std::string manifest = TestPod().Spec("tolerations: [{key: sla, operator: Near, value: '900'}]").Manifest();
  const TestNode node = TestNode().Bind(kube::ReadPod(Yaml(manifest).View()));
  EXPECT_THAT(TextsOf(AnswerOn(Reread(node.Description()), TestPod().Manifest()).caveats),
              ElementsAre(HasSubstr("of a kind that is not modelled")));
}

TEST(FitJson, GivesEachCaveatsCodeInTheSameOrder) {
  TestNode node = TestNode("best-effort")
                      .Devices(kGpu, 2, topology::NumaSet::Parse("0"))
                      .Devices(kGpu, 2, topology::NumaSet::Parse("1"));
  node.spec.config.confirmed = false;
  const std::string pods =
      TestPod(Limits("example.com/gpu: 3")).Manifest() + TestPod(Limits("example.com/gpu: 1")).Manifest();
  const Json answer = ToJson(AnswerOn(node, pods), {});
  EXPECT_THAT(answer["caveatCodes"].Strings(), ElementsAre("ConfigUnconfirmed", "DevicesGuessed"));
  EXPECT_THAT(answer["caveats"].Strings(), ElementsAre(HasSubstr("from its files"), HasSubstr("picks at random")));
}

TEST(FitJson, GivesTheVerdictAndEachContainersShare) {
  const TestNode node = TestNode(kSingleNuma, kStaticMemory).FreeCpus({1, 5});
  const Json yes = ToJson(AnswerOn(node, TestPod(Guaranteed(2)).Manifest()), {});
  EXPECT_TRUE(yes["fits"].Bool());
  EXPECT_EQ(yes["replicas"].Integer(), 2);
  EXPECT_THAT(yes["containers"],
              IsJson("[{name: app, role: app, cpus: 11-12, memoryNodes: [1], deviceNodes: [], alignedTo: [1]}]"));
  const Json no = ToJson(AnswerOn(node, TestPod(Guaranteed(6)).Manifest()), {});
  EXPECT_FALSE(no["fits"].Bool(true));
  EXPECT_EQ(no["kubeletReason"].String(), "TopologyAffinityError");
  EXPECT_THAT(no["containers"], IsJson("[]"));
  const JsonView workload = no["workloads"].Items().at(0);
  EXPECT_EQ(workload["explanation"]["shortages"].Items().at(1)["short"].String(), "1");
  EXPECT_THAT(workload["nearestFit"]["requests"], IsJson("{cpu: '5', memory: 1Gi}"));
}

}  // namespace
}  // namespace estimator
