#include <random>

#include "extender/judge/ruling.h"
#include "tests/unit/support/nodes.h"

namespace extender {
namespace {

class RandomCases {
 public:
  explicit RandomCases(unsigned seed) : random_(seed) {}

  TestNode Node() {
    const std::string config = fmt::format(
        "memoryManagerPolicy: {}, topologyManagerScope: {}, cpuManagerPolicyOptions: {{{}}}, {}",
        OneOf({"Static", "Static", "None"}), OneOf({"container", "pod"}),
        OneOf({"", "", "full-pcpus-only: 'true'", "distribute-cpus-across-numa: 'true'",
               "full-pcpus-only: 'true', distribute-cpus-across-numa: 'true'", "align-by-socket: 'true'",
               "distribute-cpus-across-cores: 'true'", "prefer-align-cpus-by-uncorecache: 'true'"}),
        OneOf({"", "reservedSystemCPUs: '0'", "topologyManagerPolicyOptions: {prefer-closest-numa-nodes: 'true'}"}));
    TestNode node(OneOf({kSingleNuma, kSingleNuma, "restricted", "best-effort", "none"}), config,
                  {.sockets = UpTo(2),
                   .numa_per_socket = UpTo(2),
                   .cores = 2 * UpTo(3),
                   .threads = UpTo(2),
                   .memory = 8 * kGi,
                   .hugepages = {{kGi, 2}},
                   .cores_per_cache = 2,
                   .numa_without_cpus = UpTo(6) / 6});
    node.Devices(kGpu, 2, {topology::NumaId{0}});
    for (unsigned left = UpTo(6) - 1; left > 0; --left) node.Bind(Pod().Named(fmt::format("earlier-{}", left)));
    return node;
  }

  // The kubelet checks these itself, whatever the scheduler made of them.
  void Trouble(kube::Node& node) {
    if (UpTo(12) == 1) node.taints.push_back({.key = "repair", .effect = OneOf({"NoExecute", "NoSchedule"})});
    if (UpTo(12) == 1) node.pressures.push_back(OneOf({"MemoryPressure", "DiskPressure", "PIDPressure"}));
    if (UpTo(24) == 1) node.labels[kube::kOsLabel] = "windows";
  }

  TestPod Pod() {
    TestPod pod(Resources());
    if (UpTo(3) == 1) pod.App(Resources());
    if (UpTo(6) == 1) pod.Init(Resources());
    if (UpTo(6) == 1) pod.Sidecar(Resources());
    if (UpTo(4) == 1) pod.Init(Resources());
    if (UpTo(10) == 1)
      pod.Spec(OneOf({"os: {name: windows}", "nodeName: another", "overhead: {cpu: 12}", "nodeSelector: {zone: far}",
                      "securityContext: {sysctls: [{name: kernel.msgmax, value: '1'}]}"}));
    return pod;
  }

 private:
  unsigned UpTo(unsigned most) { return std::uniform_int_distribution<unsigned>(1, most)(random_); }
  std::string OneOf(const std::vector<const char*>& all) { return all[UpTo(static_cast<unsigned>(all.size())) - 1]; }

  std::string Resources() {
    const std::string cpu = OneOf({"500m", "1", "1", "2", "2", "2", "3", "4", "6", "8", "13"});
    const std::string memory = OneOf({"100Mi", "100Mi", "1Gi", "1Gi", "3Gi", "7Gi"});
    return Guaranteed(cpu, memory, UpTo(5) > 1 ? "" : OneOf({"hugepages-1Gi: 1Gi", "example.com/gpu: 1"}));
  }

  std::mt19937 random_;
};

NodeView CurrentView(snapshot::Snapshot description) {
  NodeView view{.standing = Standing::kCurrent};
  view.SetModel(estimator::MakeModel(std::move(description)));
  return view;
}

TEST(Ruling, CountingAgreesWithTheSimulation) {
  int admitted = 0;
  int refused = 0;
  int with_init_container = 0;
  for (unsigned seed = 0; seed < 3000; ++seed) {
    RandomCases cases(seed);
    snapshot::Snapshot description = cases.Node().Description();
    cases.Trouble(description.node.value());
    const NodeView node = CurrentView(std::move(description));
    for (int i = 0; i < 8; ++i) {
      const TestPod manifest = cases.Pod();
      const kube::Pod pod = manifest.Read();
      const estimator::Demand demand = DemandOf(*node.model, pod);
      const std::optional<Ruling> counted = demand.of_managers.empty() ? std::nullopt : RuleByCounting(node, demand);
      if (!counted) continue;
      ++(counted->passes() ? admitted : refused);
      if (demand.of_managers.containers.front().is_init) ++with_init_container;
      const Ruling simulated = RuleBySimulation(node, demand, {});
      ASSERT_TRUE(*counted == simulated) << fmt::format("seed {}: {} '{}' is not {} '{}' for {}", seed, counted->score,
                                                        counted->reason, simulated.score, simulated.reason,
                                                        manifest.Manifest());
    }
  }
  EXPECT_GT(admitted, 2000);
  EXPECT_GT(refused, 2000);
  EXPECT_GT(with_init_container, 1000);
}

TEST(Ruling, RefusesInPodScopeWhereOnlyASidecarAsksForHugepagesThatAreElsewhere) {
  TestNode test_node(kSingleNuma, "memoryManagerPolicy: Static, topologyManagerScope: pod",
                     {.sockets = 2, .cores = 4, .memory = 8 * kGi, .hugepages = {{kGi, 1}}});
  test_node.Bind(TestPod(Guaranteed("1", "1Gi", "hugepages-1Gi: 1Gi")).Named("earlier"));
  const NodeView node = CurrentView(test_node.Description());
  const kube::Pod pod = TestPod(Guaranteed("1", "1Gi")).Sidecar(Guaranteed("1", "1Gi", "hugepages-1Gi: 1Gi")).Read();
  const estimator::Demand demand = DemandOf(*node.model, pod);
  EXPECT_FALSE(RuleOn(node, &demand, {}, {}).passes());
}

}  // namespace
}  // namespace extender
