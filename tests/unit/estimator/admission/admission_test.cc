// What the kubelet gives a pod, or why it refuses. Unless a test says otherwise, CPUs 0-7 and 8-15 are two NUMA nodes.
#include "estimator/node/kubelet_model.h"
#include "tests/unit/support/outcome.h"

namespace estimator {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kMisaligned = "TopologyAffinityError";
constexpr const char* kUnexpected = "UnexpectedAdmissionError";

std::string CpusFor(const TestNode& node, int count) { return Outcome(node, TestPod(Guaranteed(count))); }

TestPod Memory(const std::string& amount) { return TestPod(Guaranteed("500m", amount)); }

TEST(Admission, CpusThatAreFreeOnlyInSumGoToLenientPoliciesAlone) {
  for (const auto& [policy, outcome] : {std::pair(kSingleNuma, kMisaligned),
                                        {"restricted", kMisaligned},
                                        {"best-effort", "3-7,11"},
                                        {"none", "3-7,11"}}) {
    EXPECT_EQ(CpusFor(TestNode(policy).FreeCpus({5, 5}), 6), outcome) << policy;
  }
}

TEST(Admission, ReplicasAreCountedByNumaNode) {
  const TestNode node = TestNode(kSingleNuma).FreeCpus({5, 5});
  EXPECT_EQ(CpusFor(node, 3), "3-5");
  EXPECT_EQ(FitOn(node, TestPod(Guaranteed(3))).replicas, 2);
}

TEST(Admission, RestrictedNeedsEveryResourceToPreferTheSameNodes) {
  const TestNode node = TestNode("restricted").Devices(kGpu, 4, Ids("0")).Devices(kGpu, 4, Ids("1"));
  for (const auto& [cpu, outcome] : {std::pair("4", kMisaligned), {"12", "0-11"}, {"3500m", "shared"}})
    EXPECT_EQ(Outcome(node, TestPod(Guaranteed(cpu, "1Gi", "example.com/gpu: 6"))), outcome) << cpu;
}

TEST(Admission, OnlyWholeCpusOfAGuaranteedPodArePinned) {
  const TestNode node(kSingleNuma, kStaticMemory);
  EXPECT_EQ(Outcome(node, TestPod(Guaranteed(2)).App(Guaranteed("1500m"))), "0-1@0 shared@0");
  EXPECT_EQ(Outcome(node, TestPod(Guaranteed(2)).App(Requests("cpu: 1"))), "shared shared");
  EXPECT_EQ(Outcome(node, TestPod(Guaranteed(12)).Spec("resources: {" + Guaranteed(12) + "}")), "shared");
}

TEST(Admission, ScopeDecidesWhetherContainersMayPartWays) {
  const TestPod pod = TestPod(Guaranteed(6)).App(Guaranteed(6));
  EXPECT_EQ(Outcome(TestNode(kSingleNuma), pod), "0-5 8-13");
  EXPECT_EQ(Outcome(TestNode(kSingleNuma, kPodScope), pod), kMisaligned);
}

TEST(Admission, AnInitContainerTiesTheAppToItsNumaNodeInContainerScope) {
  const TestPod pod = TestPod(Guaranteed(26)).Init(Guaranteed(1));
  EXPECT_EQ(Outcome(TestNode(kSingleNuma, "", {.cores = 32}).FreeCpus({3, 32}), pod), kMisaligned);
  EXPECT_EQ(Outcome(TestNode(kSingleNuma, kPodScope, {.cores = 32}).FreeCpus({3, 32}), pod), "32 32-57");
}

TEST(Admission, AnInitContainersShareIsReusedButASidecarsIsNot) {
  for (const char* scope : {"", kPodScope}) {
    const TestNode node = TestNode(kSingleNuma, scope).FreeCpus({4, 0}).Devices(kGpu, 1, Ids("0"));
    EXPECT_EQ(Outcome(node, TestPod(Guaranteed(2)).Init(Guaranteed(4))), "4-7 4-5");
    EXPECT_EQ(Outcome(node, TestPod(Guaranteed(2)).Sidecar(Guaranteed(2))), "4-5 6-7");
    EXPECT_EQ(Outcome(node, TestPod(Guaranteed(2)).Sidecar(Guaranteed(4))), kMisaligned);
    const std::string gpu = Limits("example.com/gpu: 1");
    EXPECT_EQ(Outcome(node, TestPod(gpu).Init(gpu)), "shared shared");
    EXPECT_EQ(Outcome(node, TestPod(gpu).Sidecar(gpu)), kMisaligned);
  }
}

TEST(Admission, ACpuThatAnInitContainerLeftBehindStaysTaken) {
  TestNode node("none", "reservedSystemCPUs: '0'", {.sockets = 1, .cores = 4, .threads = 2});
  const TestPod first = TestPod(Guaranteed(2)).Init(Guaranteed(1)).Named("first");
  EXPECT_EQ(Outcome(node, first), "4 1,5");
  EXPECT_EQ(CpusFor(node.Bind(first), 2), "2,6");
  node.Bind(TestPod(Guaranteed(2)).Named("second"));
  EXPECT_EQ(node.Model()->state.free.cpus, Ids("3,7"));
  const Verdict verdict = FitOn(node, TestPod(Guaranteed(3))).verdict;
  EXPECT_THAT(verdict.obstacles, IsEmpty());
  EXPECT_THAT(Summary(verdict), HasSubstr("UnexpectedAdmissionError: Allocate failed due to not enough cpus"));
}

TEST(Admission, StorageIsCheckedForTheNodeAsAWhole) {
  TestNode node = TestNode(kSingleNuma).FreeCpus({7, 8});
  node.spec.more_capacity = Amounts("ephemeral-storage: 100Gi");
  const std::string small = Guaranteed(2, "1Gi", "ephemeral-storage: 1Gi");
  EXPECT_EQ(Outcome(node, TestPod(small).App(small)), "1-2 3-4");
  EXPECT_EQ(Outcome(node, TestPod(small).App(Guaranteed(2, "1Gi", "ephemeral-storage: 100Gi"))),
            "OutOfephemeral-storage");
}

TEST(Admission, ADeviceBindsThePodOnlyIfItHasATopology) {
  const TestPod pod(Guaranteed(4, "1Gi", "example.com/nic: 1"));
  EXPECT_EQ(Outcome(TestNode(kSingleNuma).FreeCpus({1, 8}).Devices(kNic, 4, Ids("0")), pod), kMisaligned);
  EXPECT_EQ(Outcome(TestNode(kSingleNuma).FreeCpus({1, 8}).Devices(kNic, 4, {}), pod), "8-11");
  EXPECT_EQ(Outcome(TestNode(kSingleNuma).FreeCpus({1, 8}).Devices(kNic, 4, Ids("0, 1")), pod), "8-11");
  EXPECT_EQ(Outcome(TestNode(kSingleNuma).Devices(kNic, 4, Ids("1")), pod), "8-11");
}

TEST(Admission, UnhealthyDevicesCountTowardThePreferredWidthButAreNotGiven) {
  const TestNode node = TestNode("restricted").Devices(kGpu, 1, Ids("0")).Devices(kGpu, 1, Ids("1"));
  const TestPod pod(Limits("example.com/gpu: 2"));
  EXPECT_EQ(Outcome(node, pod), "shared");
  snapshot::Snapshot ailing = node.Description();
  auto state = std::make_shared<kube::KubeletState>(*ailing.kubelet);
  state->unhealthy_devices[{kGpu, "broken"}] = Ids("0");
  ailing.kubelet = state;
  EXPECT_EQ(Outcome(ailing, pod), kMisaligned);
}

TEST(Admission, TheClosestNodesWinOnlyWhenAskedFor) {
  const MachineShape shape{.numa_per_socket = 2, .cores = 4};
  const char* closest = "topologyManagerPolicyOptions: {prefer-closest-numa-nodes: 'true'}";
  EXPECT_EQ(CpusFor(TestNode("restricted", "", shape).FreeCpus({0}), 8), "4-11");
  EXPECT_EQ(CpusFor(TestNode("restricted", closest, shape).FreeCpus({0}), 8), "8-15");
}

TEST(Admission, NumaNodesKeepTheKernelsIds) {
  TestNode node(kSingleNuma, kStaticMemory);
  node.spec.machine.numa_nodes[0].id = 2_numa;
  node.spec.machine.numa_nodes[1].id = 252_numa;
  EXPECT_EQ(Outcome(node.Devices(kGpu, 1, Ids("252")), TestPod(Guaranteed(2, "1Gi", "example.com/gpu: 1"))), "8-9@252");
}

TEST(CpuChoice, FollowsTheShapeAndTheOptions) {
  const MachineShape smt{.cores = 4, .threads = 2};  // Cores are {0,8}, {1,9} and so on.
  const MachineShape split{.numa_per_socket = 2, .cores = 4};
  const MachineShape cached{.sockets = 1, .cores = 16, .cores_per_cache = 4};
  const std::string full = "full-pcpus-only: true";
  const std::string spread = "distribute-cpus-across-numa: true";
  const std::string by_cache = "prefer-align-cpus-by-uncorecache: true";
  struct Row {
    MachineShape shape;
    std::string reserved;
    std::string options;
    int cpus;
    std::string outcome;
  };
  const std::vector<Row> rows = {
      {smt, "0", "", 1, "8"},
      {smt, "0", "", 3, "1,8-9"},
      {smt, "0", "", 8, "4-7,12-15"},
      {smt, "0", "", 16, kUnexpected},
      {smt, "0", "strict-cpu-reservation: true", 3, "1,8-9"},
      {smt, "0", full, 3, "SMTAlignmentError"},
      {smt, "0", full, 4, "1-2,9-10"},
      {smt, "0-1", "", 14, "2-15"},
      {smt, "0-1", full, 14, "SMTAlignmentError"},
      {split, "0", "", 4, "4-7"},
      {split, "0", "", 8, "8-15"},
      {{}, "", "", 10, "0-9"},
      {{}, "", spread, 10, "0-4,8-12"},
      {{}, "", spread, 4, "0-3"},
      {smt, "", spread + ", " + full, 12, "0-2,4-6,8-10,12-14"},
      {cached, "0", "", 4, "1-4"},
      {cached, "0", by_cache, 4, "4-7"},
      {cached, "0", by_cache, 3, "1-3"},
  };
  for (const Row& row : rows) {
    const std::string config =
        fmt::format("reservedSystemCPUs: '{}', cpuManagerPolicyOptions: {{{}}}", row.reserved, row.options);
    EXPECT_EQ(CpusFor(TestNode("none", config, row.shape), row.cpus), row.outcome) << row.cpus << " with " << config;
  }
}

TEST(CpuChoice, AReservedAmountIsRoundedUpAndPackedLikeAPod) {
  const TestNode node("none", "kubeReserved: {cpu: 1}, systemReserved: {cpu: 1200m}", {.cores = 4, .threads = 2});
  EXPECT_EQ(node.Model()->state.free.cpus, Ids("2-7,9-15"));
}

TEST(MemoryPinning, ANodeWithMemoryOfItsOwnJoinsNoGroup) {
  const std::string config =
      std::string(kStaticMemory) +
      ", systemReserved: {memory: 10Gi}, reservedMemory: [{numaNode: 0, limits: {memory: 10Gi}}]";
  const TestPod pod = Memory("85Gi");
  for (const std::string_view policy : kube::kTopologyPolicies) {
    SCOPED_TRACE(policy);
    TestNode node(std::string(policy), config, {.memory = 93 * kGi});
    EXPECT_EQ(Outcome(node, pod), "shared@1");
    EXPECT_EQ(FitOn(node, pod).replicas, 1);
    EXPECT_EQ(Outcome(node.Bind(pod), pod), kUnexpected);
  }
}

TEST(MemoryPinning, SpansNodesWhereThePolicyAllows) {
  EXPECT_EQ(Outcome(TestNode(kSingleNuma, kStaticMemory), Memory("20Gi")), kMisaligned);
  EXPECT_EQ(Outcome(TestNode("restricted", kStaticMemory), Memory("20Gi")), "shared@0,1");
  for (const auto& [policy, outcome] :
       {std::pair("restricted", kMisaligned), {"best-effort", "0-1@0,1"}, {"none", "0-1@0,1"}}) {
    EXPECT_EQ(Outcome(TestNode(policy, kStaticMemory), TestPod(Guaranteed(2, "20Gi"))), outcome) << policy;
  }
}

TEST(MemoryPinning, AGroupGivesOnlyAsAWholeUntilItsLastPodHasGone) {
  const kube::Holding wide{.memory = {{"memory", 20 * kGi, Ids("0,1")}}};
  EXPECT_EQ(Outcome(TestNode("none", kStaticMemory).Run(Memory("20Gi"), wide), Memory("1Gi")), "shared@0,1");
  const TestNode node = TestNode("restricted", kStaticMemory).Run(Memory("20Gi"), wide);
  EXPECT_EQ(Outcome(node, Memory("1Gi")), kMisaligned);

  const auto model = node.Model();
  NodeState state = model->state;
  Remove(*model, model->residents.at(0), state);
  const kube::Pod pod = Memory("16Gi").Read();
  Effort effort(kEffortForOnePod);
  const Verdict verdict = Judge(*model, state, DemandOf(*model, pod), effort);
  ASSERT_TRUE(verdict.fits());
  EXPECT_EQ(verdict.admission.containers.at(0).memory, Bit(0));
}

TEST(MemoryPinning, AnInitContainersMemoryIsReusedAndTheRestGivenBack) {
  TestNode node(kSingleNuma, kStaticMemory);
  const TestPod pod = Memory("6Gi").Init(Guaranteed("500m", "14Gi"));
  EXPECT_EQ(Outcome(node, pod), "shared@0 shared@0");
  EXPECT_EQ(Outcome(node, Memory("6Gi").Sidecar(Guaranteed("500m", "14Gi"))), "shared@0 shared@1");
  EXPECT_EQ(Outcome(node.Bind(pod), Memory("10Gi")), "shared@0");
  EXPECT_EQ(Outcome(node, Memory("11Gi")), "shared@1");
}

TEST(MemoryPinning, FailsOnAFractionOfAByte) {
  EXPECT_EQ(Outcome(TestNode("none", kStaticMemory), Memory("1.1Gi")), kUnexpected);
  EXPECT_EQ(Outcome(TestNode("none"), Memory("1.1Gi")), "shared");
}

TEST(MemoryPinning, HugepagesAreAPoolOfTheirOwnOnEachNode) {
  const auto pages = [](int count) {
    return TestPod(Guaranteed(1, "1Gi", fmt::format("hugepages-1Gi: {}Gi", count))).Named(fmt::format("p{}", count));
  };
  TestNode node(kSingleNuma, kStaticMemory, {.hugepages = {{kGi, 4}}});
  EXPECT_EQ(Outcome(node, Memory("12Gi")), "shared@0");
  EXPECT_EQ(Outcome(node, Memory("13Gi")), kMisaligned);
  EXPECT_EQ(Outcome(node, pages(5)), kMisaligned);
  EXPECT_EQ(Outcome(node.Bind(pages(3)), pages(2)), "8@1");
  EXPECT_EQ(Outcome(node.Bind(pages(2)), pages(3)), kUnexpected);
  EXPECT_EQ(Outcome(node, pages(1)), "1@0");
  EXPECT_EQ(Outcome(TestNode(), pages(1)), "OutOfhugepages-1Gi");
}

TEST(KubeletChecks, EachGivesItsOwnReason) {
  TestNode node("none", "allowedUnsafeSysctls: [kernel.msg*]");
  node.spec.taints = {{"soft", "", kube::kNoSchedule}};
  node.Run(TestPod("", "ports: [{hostPort: 80}]"));
  const auto sysctl = [](const std::string& name) {
    return TestPod().Spec("securityContext: {sysctls: [{name: " + name + "}]}");
  };
  const std::vector<std::pair<TestPod, std::string>> rows = {
      {sysctl("net.core.somaxconn"), "SysctlForbidden"},
      {sysctl("kernel.msgmax"), "shared"},
      {sysctl("net/ipv4/tcp_syncookies"), "shared"},
      {TestPod().Spec("os: {name: windows}"), "PodOSNotSupported"},
      {TestPod().Metadata("labels: {kubernetes.io/os: windows}"), "PodOSSelectorNodeLabelDoesNotMatch"},
      {TestPod(Requests("cpu: 17")), "OutOfcpu"},
      {TestPod(Requests("memory: 33Gi")), "OutOfmemory"},
      {TestPod(Limits("example.com/unheard-of: 1")), "shared"},
      {TestPod().Spec("nodeSelector: {disk: ssd}"), "NodeAffinity"},
      {TestPod().Spec("nodeName: other"), "NodeName"},
      {TestPod("", "ports: [{hostPort: 80}]"), "NodePorts"},
      {TestPod(Guaranteed(17)).Spec("nodeName: other"), kUnexpected},
  };
  for (const auto& [pod, outcome] : rows) EXPECT_EQ(Outcome(node, pod), outcome) << pod.Manifest();
  node.spec.taints = {{"hard", "", kube::kNoExecute}};
  EXPECT_EQ(Outcome(node, TestPod()), "TaintToleration");
}

TEST(KubeletChecks, PressureSparesCriticalPodsAndMemoryPressureAnyWithRequests) {
  snapshot::Snapshot node = TestNode().Description();
  node.node->pressures = {"MemoryPressure"};
  EXPECT_EQ(Outcome(node, TestPod()), "Evicted");
  EXPECT_EQ(Outcome(node, TestPod().Spec("tolerations: [{operator: Exists}]")), "shared");
  EXPECT_EQ(Outcome(node, TestPod(Requests("cpu: 1"))), "shared");
  node.node->pressures = {"DiskPressure"};
  EXPECT_EQ(Outcome(node, TestPod(Requests("cpu: 1"))), "Evicted");
  EXPECT_EQ(Outcome(node, TestPod().Spec("priorityClassName: system-node-critical")), "shared");
}

TEST(KubeletChecks, ACriticalPodThatNeedsOthersEvictedDoesNotCountAsFitting) {
  const WorkloadFit fit = FitOn(TestNode().Run(TestPod(Requests("cpu: 10"))),
                                TestPod(Requests("cpu: 10")).Spec("nodeName: worker, priority: 2000000000"));
  EXPECT_TRUE(fit.verdict.preempts);
  EXPECT_FALSE(fit.fits());
  EXPECT_THAT(fit.workload.warnings, Contains(HasSubstr("would evict others")));
}

TestNode WideNode(const std::string& policy, const std::string& options,
                  const MachineShape& shape = {.numa_without_cpus = 32}) {
  return TestNode(policy, fmt::format("{}, topologyManagerPolicyOptions: {{{}}}", kStaticMemory, options), shape);
}

TEST(ManyNumaNodes, AreSearchedExactlyWithoutListingEverySubset) {
  for (const char* policy : {"none", "best-effort", "restricted"}) {
    SCOPED_TRACE(policy);
    const TestNode node = WideNode(policy, "max-allowable-numa-nodes: '34'");
    EXPECT_EQ(Outcome(node, TestPod(Guaranteed(4))), "0-3@0");
    EXPECT_EQ(Outcome(node, Memory("190Gi")), "shared@0,1,2,3,4,5,6,7,8,9,10,11");
    const FitAnswer answer = AnswerOn(node, Memory("190Gi").Manifest());
    EXPECT_THAT(TextsOf(answer.caveats), IsEmpty());
    EXPECT_EQ(answer.workloads.front().replicas, 2);
    EXPECT_FALSE(answer.workloads.front().replicas_cut_short);
  }
}

constexpr const char* kClosestOf34 = "max-allowable-numa-nodes: '34', prefer-closest-numa-nodes: 'true'";

TEST(ManyNumaNodes, TheSearchForTheClosestEndsWhereNoneCanBeCloser) {
  const FitAnswer answer = AnswerOn(WideNode("restricted", kClosestOf34), Memory("270Gi").Manifest());
  EXPECT_THAT(TextsOf(answer.caveats), IsEmpty());
  EXPECT_EQ(answer.workloads.front().replicas, 2);
  EXPECT_FALSE(answer.workloads.front().replicas_cut_short);
}

TEST(ManyNumaNodes, CpusAndMemoryOfDifferentWidthsAreMergedExactly) {
  const FitAnswer answer = AnswerOn(WideNode("best-effort", kClosestOf34, {.numa_per_socket = 17, .cores = 6}),
                                    TestPod(Guaranteed(8)).Manifest());
  EXPECT_THAT(TextsOf(answer.caveats), IsEmpty());
  EXPECT_EQ(answer.workloads.front().verdict.admission.containers.at(0).aligned_to, Bit(0) | Bit(1));
  EXPECT_FALSE(answer.workloads.front().replicas_cut_short);
}

// Its nodes are close in pairs, so no wide mask is plainly the closest.
TestNode PairedNode() { return WideNode("restricted", kClosestOf34, {.numa_per_socket = 2, .numa_without_cpus = 30}); }

TEST(ManyNumaNodes, ASearchThatIsCutShortStopsAtOnceAndSaysSo) {
  const TestNode node = PairedNode();
  const auto model = node.Model();
  const kube::Pod pod = Memory("270Gi").Read();
  Effort effort(kEffortForOnePod);
  EXPECT_TRUE(Judge(*model, model->state, DemandOf(*model, pod), effort).fits());
  EXPECT_TRUE(effort.exhausted());
  EXPECT_GT(effort.left(), -1000);
  EXPECT_THAT(TextsOf(AnswerOn(node, Memory("270Gi").Manifest()).caveats), ElementsAre(HasSubstr("cut short")));
}

TEST(ManyNumaNodes, APodThatACutShortSearchAdmitsIsPlaced) {
  const WorkloadFit fit = FitOn(PairedNode(), Memory("270Gi"));
  ASSERT_TRUE(fit.verdict.fits());
  EXPECT_EQ(fit.placed, 1);
  EXPECT_TRUE(fit.replicas_cut_short);
  EXPECT_THAT(fit.limited_by, HasSubstr("cut short"));
}

TEST(ManyNumaNodes, MoreThanTheKubeletAllowsAreACaveatUnderATopologyPolicy) {
  EXPECT_THAT(TextsOf(WideNode(kSingleNuma, "").Model()->caveats),
              ElementsAre(HasSubstr("34 NUMA nodes: max-allowable-numa-nodes is 8")));
  EXPECT_THAT(TextsOf(WideNode("none", "").Model()->caveats), IsEmpty());
  EXPECT_EQ(KindOfFailure([&] { TestNode("none", "", {.numa_without_cpus = 63}).Model(); }), ErrorKind::kUnavailable);
}

}  // namespace
}  // namespace estimator
