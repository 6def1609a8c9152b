#include "cli/text/cluster_fit_text.h"
#include "tests/unit/support/fleets.h"

namespace fleet {
namespace {

using estimator::Conclusion;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Key;

constexpr const char* kOfDb = "labels: {app: db}";

std::string Term(const char* kind, const char* key, const char* more = "") {
  return fmt::format(
      "affinity: {{{}: {{requiredDuringSchedulingIgnoredDuringExecution: [{{topologyKey: {}, "
      "labelSelector: {{matchLabels: {{app: db}}}}, {}}}]}}}}",
      kind, key, more);
}

TestPod SpreadOverZones(const std::string& resources) {
  return TestPod(resources).Metadata(kOfDb).Spec(
      "topologySpreadConstraints: [{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: "
      "{matchLabels: {app: db}}}]");
}

std::vector<TestNode> TwoZones() {
  return {Named("a1", TestNode(kSingleNuma), {{"zone", "a"}}), Named("a2", TestNode(kSingleNuma), {{"zone", "a"}}),
          Named("b1", TestNode(kSingleNuma), {{"zone", "b"}})};
}

TEST(ClusterFit, SpreadsReplicasAndStopsWhenTheSmallestZoneIsFull) {
  const ClusterFit fit = FitOnAll(FleetOf(TwoZones()), SpreadOverZones(Guaranteed(8)).Deployment(6));
  EXPECT_EQ(Places(fit), "a1=2 a2=1 b1=2");
  EXPECT_EQ(fit.conclusion(), Conclusion::kDoesNotFit);
  EXPECT_THAT(fit.placement.workloads[0].refused,
              ElementsAre(Key("Insufficient cpu"), Key("node(s) didn't match pod topology spread constraints")));
}

TEST(ClusterFit, ANodesOwnCountOfReplicasStopsAtTheSkew) {
  const ClusterFit fit = FitOnAll(FleetOf(TwoZones()), SpreadOverZones(Guaranteed(1)).Manifest());
  EXPECT_EQ(fit.fits[0].answer->workloads[0].replicas, 1);
  EXPECT_THAT(fit.fits[0].answer->workloads[0].workload.not_evaluated, IsEmpty());
  const ClusterFit one_zone = FitOnAll(FleetOf({TwoZones().front()}), SpreadOverZones(Guaranteed(1)).Manifest());
  EXPECT_EQ(one_zone.fits[0].answer->workloads[0].replicas, 16);
}

TEST(ClusterFit, ANodeThatIsNotSelectedStillCountsForItsZone) {
  std::vector<TestNode> nodes = TwoZones();
  nodes[1].Run(TestPod().Named("db").Metadata(kOfDb));
  const auto fits_on_a1 = [&](const char* kind) {
    return FitOnAll(FleetOf(nodes), TestPod().Spec(Term(kind, "zone")).Manifest(), {.selection = {.node_name = "a1"}})
        .conclusion();
  };
  EXPECT_EQ(fits_on_a1("podAffinity"), Conclusion::kFits);
  EXPECT_EQ(fits_on_a1("podAntiAffinity"), Conclusion::kDoesNotFit);
}

TEST(ClusterFit, APodWithoutRulesIsKeptOutOfAZoneByAnothersAntiAffinity) {
  std::vector<TestNode> nodes = TwoZones();
  nodes[1].Run(TestPod().Named("loner").Spec(Term("podAntiAffinity", "zone")));
  EXPECT_THAT(FitOnAll(FleetOf(nodes), TestPod().Metadata(kOfDb).Manifest()).NodesWhere(0, Conclusion::kFits),
              ElementsAre(2));
}

TEST(ClusterFit, ANamespaceSelectorIsDecidedOnlyWithTheNamespacesLabels) {
  std::vector<TestNode> nodes = TwoZones();
  nodes[1].Run(TestPod().Named("db").Metadata(kOfDb));
  const std::string pod =
      TestPod().Spec(Term("podAntiAffinity", "zone", "namespaceSelector: {matchLabels: {team: x}}")).Manifest();
  const ClusterFit unknown = FitOnAll(FleetOf(nodes), pod);
  EXPECT_THAT(unknown.fits[0].prospects[0].not_evaluated,
              ElementsAre(estimator::NotEvaluated{estimator::Unchecked::kPodAntiAffinity}));
  const ClusterFit known = FitOnAll(FleetOf(nodes, estimator::NamespaceLabels{{"default", {{"team", "x"}}}}), pod);
  EXPECT_THAT(known.NodesWhere(0, Conclusion::kFits), ElementsAre(2));
}

TEST(ClusterFit, LaterWorkloadsSeeTheReplicasOfEarlierOnes) {
  const std::string manifests =
      TestPod(Guaranteed(8)).Named("db").Metadata(kOfDb).Spec("nodeSelector: {zone: b}").Manifest() +
      TestPod(Guaranteed(2)).Named("web").Spec(Term("podAffinity", "zone")).Deployment(5);
  const ClusterFit fit = FitOnAll(FleetOf(TwoZones()), manifests);
  EXPECT_EQ(Places(fit, 1), "b1=4");
}

TEST(ClusterFit, AWorkloadMaySeekThePodsOfALaterOne) {
  const std::string web = TestPod(Guaranteed(2)).Named("web").Spec(Term("podAffinity", "zone")).Deployment(2);
  const std::string db = TestPod(Guaranteed(1)).Named("db").Metadata(kOfDb).Spec("nodeSelector: {zone: b}").Manifest();
  const ClusterFit fit = FitOnAll(FleetOf(TwoZones()), web + db);
  EXPECT_EQ(fit.conclusion(), Conclusion::kFits);
  EXPECT_EQ(Places(fit), "b1=2");
  EXPECT_THAT(cli::ClusterFitText(fit),
              testing::HasSubstr("only once the other pods of this input are placed\n      b1 (2 pods)"));
}

TEST(ClusterFit, ADaemonSetThatSelectsNoNodeIsNoPlainSuccess) {
  const char* manifest =
      "{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: d}, spec: {template: {spec: {nodeSelector: {zone: c}, "
      "containers: [{name: app}]}}}}";
  EXPECT_THAT(cli::ClusterFitText(FitOnAll(FleetOf(TwoZones()), manifest)),
              testing::StartsWith("Fits, but DaemonSet default/d selects no node"));
}

TEST(ClusterFit, LooksForNoEvictionWhereNoNodeCouldBeJudged) {
  const Fleet nodes({[] { return NodeRecord{.name = "a", .unknown = {.cause = "it has no CNR"}}; }}, std::nullopt);
  EXPECT_THAT(
      cli::ClusterFitText(FitOnAll(nodes, TestPod().Manifest(), {.evict = true})),
      testing::AllOf(testing::HasSubstr("No eviction was looked for."), testing::Not(testing::HasSubstr("priority"))));
}

TEST(ClusterFit, PacksTightlyWhereSpreadingWouldLeaveNoRoom) {
  const std::string manifests =
      TestPod(Guaranteed(1)).Named("small").Deployment(3) + TestPod(Guaranteed(8)).Named("large").Deployment(5);
  const ClusterFit fit = FitOnAll(FleetOf(TwoZones()), manifests);
  EXPECT_EQ(fit.conclusion(), Conclusion::kFits);
  EXPECT_EQ(Places(fit), "b1=3");
}

TEST(ClusterFit, NamesTheNodeWhereTheFewestMustLeave) {
  TestNode crowded = Named("crowded", TestNode(kSingleNuma));
  for (int i = 0; i < 8; ++i)
    crowded.Run(TestPod(Guaranteed(2)).Named(fmt::format("p{}", i)), {Ids(fmt::format("{}-{}", 2 * i, (2 * i) + 1))});
  const Fleet nodes = FleetOf({crowded, Named("simple", TestNode(kSingleNuma).FreeCpus({1, 1}))});
  const ClusterFit fit = FitOnAll(nodes, TestPod(Guaranteed(6)).Manifest(), {.evict = true, .priority = 1});
  EXPECT_EQ(fit.nodes[fit.eviction->node.value()].name, "simple");
  EXPECT_EQ(fit.eviction->advice.victims.size(), 1);
  EXPECT_THAT(fit.NearestMisses(0), ElementsAre(1, 0));
  EXPECT_FALSE(FitOnAll(nodes, TestPod(Guaranteed(6)).Manifest(), {.evict = true}).eviction->node);
}

TEST(ClusterFit, EvictionMayBeForTheSpreadAlone) {
  std::vector<TestNode> nodes = TwoZones();
  nodes[0].Run(TestPod().Named("db").Metadata(kOfDb)).Run(TestPod().Named("bystander"));
  const ClusterFit fit = FitOnAll(FleetOf(nodes), SpreadOverZones("").Manifest(),
                                  {.selection = {.node_name = "a1"}, .evict = true, .priority = 1});
  ASSERT_EQ(fit.eviction->advice.victims.size(), 1);
  EXPECT_EQ(fit.eviction->advice.victims[0].pod->name, "db");
}

TEST(ClusterFit, NodesThatRefuseForOneCauseShareAReason) {
  const auto reason = [](const TestNode& node, const TestPod& pod) {
    return FitOnAll(FleetOf({node}), pod.Manifest()).fits[0].prospects[0].reason;
  };
  const TestPod six(Guaranteed(6));
  EXPECT_EQ(reason(TestNode(kSingleNuma).FreeCpus({5, 5}), six), "node(s) have no NUMA node with 6 free CPUs");
  EXPECT_EQ(reason(TestNode(kSingleNuma, "memoryManagerPolicy: Static"), TestPod(Guaranteed(1, "16400Mi"))),
            "node(s) have no NUMA node with 16400Mi of free memory");
  TestNode with_pinned_memory(kSingleNuma, "memoryManagerPolicy: Static");
  with_pinned_memory.Bind(TestPod(Guaranteed(2)).Named("earlier"));
  EXPECT_EQ(reason(with_pinned_memory, TestPod(Guaranteed("100m", "16400Mi"))),
            "node(s) have no NUMA node with 16400Mi of free memory");
  EXPECT_EQ(reason(TestNode("restricted").FreeCpus({3, 4}), six), "node(s) have no NUMA node with 6 free CPUs");
  EXPECT_EQ(reason(TestNode(kSingleNuma).Devices(kGpu, 1, Ids("0")).FreeCpus({2, 8}),
                   TestPod(Guaranteed(6, "1Gi", "example.com/gpu: 1"))),
            "node(s) have no NUMA node that can give 6 free CPUs and 1 free example.com/gpu");
  EXPECT_EQ(reason(TestNode("restricted", kStaticMemory), TestPod(Guaranteed(10))),
            "node(s) refuse resources that need different numbers of NUMA nodes: cpu needs 2, but memory needs 1");
}

TEST(ClusterFit, EachNodesOwnSuggestionMeetsTheRequirements) {
  const Fleet nodes = FleetOf({Named("a", TestNode("best-effort", "", {.sockets = 2, .cores = 8}).FreeCpus({4, 3}))});
  const auto suggested_cpus = [&](estimator::Requirements requirements) {
    const ClusterFit fit = FitOnAll(nodes, TestPod(Guaranteed(12)).Manifest(), {.requirements = requirements});
    return kube::EffectiveRequests(fit.fits[0].answer.value().workloads[0].suggestion.value()).at(kube::kCpu).Value();
  };
  EXPECT_EQ(suggested_cpus({}), 7);
  EXPECT_EQ(suggested_cpus({.aligned = true}), 4);

  const ClusterFit without_answers = FitOnCluster(nodes, estimator::ReadWorkloads(TestPod(Guaranteed(12)).Manifest()),
                                                  {.requirements = {.aligned = true}});
  EXPECT_THAT(without_answers.fits[0].prospects[0].would_fit_as, testing::ElementsAre(testing::HasSubstr("cpu 4,")));
}

}  // namespace
}  // namespace fleet
