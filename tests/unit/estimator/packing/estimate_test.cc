#include "estimator/packing/estimate_json.h"
#include "tests/unit/support/apps.h"

namespace estimator {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// 2 x 8 CPUs and 2 x 16Gi, with nothing reserved.
NodeTemplate TwoByEight() { return {.spec = TestNode(kSingleNuma).spec}; }

NodeTemplate Flat(unsigned cpus = 8) { return {.spec = TestNode("none", "", {.sockets = 1, .cores = cpus}).spec}; }

Estimate On(const NodeTemplate& node, const std::string& text) { return EstimateNodes(node, ReadWorkloads(text)); }

std::string Has(const std::string& key) { return "{matchExpressions: [{key: " + key + ", operator: Exists}]}"; }

// Prefers the node labels "heavy" and "light". `required` are alternatives, if any.
std::string Choosy(const std::string& required = "") {
  const std::string must = "requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" + required + "]}";
  const std::string wishes =
      fmt::format("{{weight: 80, preference: {}}}, {{weight: 100, preference: {}}}", Has("light"), Has("heavy"));
  return App("web", 4, "4",
             "affinity: {nodeAffinity: {" + Would(wishes) + ", " + (required.empty() ? "" : must) + "}}");
}

// Such as "2 x (3 web, 1 db); 1 x (1 web); 4 web left".
std::string Plan(const Estimate& estimate) {
  std::vector<std::string> parts;
  for (const PlannedNodes& nodes : estimate.plan) {
    const std::vector<Placement> merged = Merged(nodes.pods);
    std::vector<std::string> pods(merged.size());
    std::ranges::transform(merged, pods.begin(), [&](const Placement& some) {
      return fmt::format("{} {}", some.count, estimate.items[some.item].workload.pod->name);
    });
    parts.push_back(fmt::format("{} x ({})", nodes.count, fmt::join(pods, ", ")));
  }
  for (const Unplaced& one : estimate.unplaced)
    parts.push_back(fmt::format("{} {} left", one.count, one.workload.pod->name));
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::vector<int64_t> WeightsGivenUp(const Estimate& estimate) {
  std::vector<int64_t> weights;
  for (const Item& item : estimate.items) {
    for (const Preference& preference : item.GivenUp()) weights.push_back(preference.weight);
  }
  return weights;
}

Json Answer(const Estimate& estimate) { return ToJson(estimate, {}); }

TEST(Estimate, APodWhoseSearchIsCutShortIsLeftOutAsUnknown) {
  const Estimate estimate = On({.spec = HardNode().spec}, HardPod().Manifest());
  EXPECT_EQ(estimate.conclusion(), Conclusion::kUnknown);
  const Json json = ToJson(estimate, {});
  const JsonView left_out = json["unplaced"].Items().at(0);
  EXPECT_EQ(left_out["conclusion"].String(), "Unknown");
  EXPECT_EQ(left_out["kubeletReason"].String("absent"), "");
  EXPECT_THAT(left_out["reason"].String(), HasSubstr("cut short"));
  EXPECT_THAT(json["caveatCodes"].Strings(), Contains("SearchCutShort"));
}

TEST(Estimate, ThreePodsOfFivePinnedCpusNeedTwoNodesOfTwoByEight) {
  const std::string pods = TestPod(Guaranteed(5)).Deployment(3);
  const Estimate estimate = On(TwoByEight(), pods);
  EXPECT_EQ(Plan(estimate), "1 x (2 new); 1 x (1 new)");
  EXPECT_EQ(std::tuple(estimate.nodes, estimate.bound.nodes, estimate.placed), std::tuple(2, 2, 3));
  EXPECT_EQ(estimate.bound.reason, "cpu: 3 containers aligned to a NUMA node want 5 or more, and a node holds 2");
  EXPECT_EQ(Plan(On({.spec = TestNode("best-effort").spec}, pods)), "1 x (3 new)");
}

TEST(Estimate, SmallPodsShareNodesAndTheirSpreadIsNotEvaluated) {
  const Estimate estimate = On(Flat(), App("web", 100, "200m", R"(topologySpreadConstraints: [{maxSkew: 1,
      topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {}}])"));
  EXPECT_EQ(Plan(estimate), "2 x (40 web); 1 x (20 web)");
  EXPECT_THAT(Answer(estimate)["remarks"].Items().at(0)["notEvaluated"].Strings(), ElementsAre(HasSubstr("spread")));
  EXPECT_EQ(On(Flat(), App("web", 100, "200m")).nodes, 3);
  EXPECT_EQ(Plan(On(Flat(), App("web", 221, "1m"))), "2 x (110 web); 1 x (1 web)");
}

TEST(Estimate, AnUnplacedPodHasItsReasonAndTakesNoNode) {
  NodeTemplate node = TwoByEight();
  node.spec.labels["disk"] = "hdd";
  const std::vector<std::tuple<TestPod, const char*, const char*>> rows = {
      {TestPod(Requests("memory: 33Gi")), "Insufficient memory", "OutOfmemory"},
      {TestPod(Guaranteed(9)), "it wants cpu 9, and no NUMA node has more than 8", "TopologyAffinityError"},
      {TestPod(Limits("example.com/gpu: 1")), "Insufficient example.com/gpu", ""},
      {TestPod().Spec("nodeSelector: {disk: ssd}"), "the label disk is hdd, not ssd", "NodeAffinity"},
      {TestPod().Spec("nodeSelector: {kubernetes.io/hostname: worker}"), "node affinity/selector", "NodeAffinity"},
      {TestPod().Spec("nodeName: worker-1"), "the pod names worker-1", "NodeName"},
      {TestPod().Spec(Near(Must(PodTermOn("app: absent")))), "pod affinity rules", ""}};
  for (const auto& [pod, reason, kubelet_reason] : rows) {
    const Estimate estimate = On(node, pod.Deployment(3) + App("web", 1, "1"));
    ASSERT_EQ(Plan(estimate), "1 x (1 web); 3 new left") << reason;
    EXPECT_THAT(estimate.unplaced[0].reason, HasSubstr(reason));
    EXPECT_EQ(estimate.unplaced[0].kubelet_reason, kubelet_reason);
    EXPECT_EQ(estimate.bound.nodes, 1);
    EXPECT_EQ(Plan(On(node, pod.Deployment(3))), "3 new left");
  }
}

TEST(Estimate, NoNodesMeansNoPodsAndNeverAnError) {
  const Estimate estimate = On(Flat(), App("idle", 0, "99"));
  EXPECT_EQ(std::tuple(estimate.nodes, estimate.bound.nodes, estimate.UnplacedPods()), std::tuple(0, 0, 0));
  EXPECT_THAT(FailureOf([] { On(Flat(), App("web", 1, "lots")); }), HasSubstr("requests.cpu"));
}

TEST(Estimate, InitContainersSidecarsAndOverheadCountInAPodsSize) {
  const TestPod small(Requests("cpu: 1"));
  for (const TestPod& pod : {TestPod(small).Init(Requests("cpu: 5")), TestPod(small).Sidecar(Requests("cpu: 4")),
                             TestPod(small).Spec("overhead: {cpu: 4}")})
    EXPECT_EQ(Plan(On(Flat(), App("a", 3, "3") + pod.Deployment(3))), "3 x (1 new, 1 a)");
}

TEST(Estimate, DevicesAndHugepagesCountInAPodsSize) {
  const TestNode node = TestNode("none", "", {.sockets = 1, .hugepages = {{kGi, 8}}}).Devices(kGpu, 8, Ids("0"));
  for (const auto& [resource, unit] : {std::pair(kGpu, ""), {"hugepages-1Gi", "Gi"}}) {
    std::string pods;
    for (const int amount : {3, 5})
      pods += TestPod(Limits(fmt::format("cpu: 1, {}: {}{}", resource, amount, unit)))
                  .Named(std::to_string(amount) + "s")
                  .Deployment(3);
    EXPECT_EQ(Plan(On({.spec = node.spec}, pods)), "3 x (1 5s, 1 3s)") << resource;
  }
}

TEST(Estimate, TiesAreBrokenByContent) {
  EXPECT_EQ(Plan(On(Flat(), App("b", 1, "5") + App("a", 1, "5"))), "1 x (1 a); 1 x (1 b)");
  EXPECT_EQ(Plan(On(Flat(), App("a", 1, "5") + App("b", 1, "5"))), "1 x (1 a); 1 x (1 b)");
}

TEST(Estimate, FindsWhatFirstFitMisses) {
  // 5 + 3 + 2 and 4 + 4 + 2.
  const Estimate estimate = On(Flat(10), App("a", 1, "5") + App("b", 2, "4") + App("c", 1, "3") + App("d", 2, "2"));
  EXPECT_EQ(std::pair(estimate.nodes, estimate.bound.nodes), (std::pair<int64_t, int64_t>(2, 2)));
  EXPECT_EQ(estimate.bound.reason, "cpu: 20 is wanted, and a node has 10");
}

TEST(Estimate, AFruitlessSearchIsCutShortAndSaysSo) {
  std::string pods;
  for (int i = 1; i <= 1450; ++i)
    pods += TestPod(Requests(fmt::format("cpu: {}m", i)), "ports: [{hostPort: 80}]").Manifest();
  const Estimate estimate = On(Flat(), pods);
  EXPECT_EQ(std::tuple(estimate.nodes, estimate.bound.nodes, estimate.placed), std::tuple(1450, 1450, 1450));
  EXPECT_THAT(TextsOf(estimate.caveats), Contains(HasSubstr("the search was cut short")));
}

TEST(Estimate, AMillionReplicasMakeAShortPlan) {
  const Estimate estimate = On(TwoByEight(), TestPod(Guaranteed(5)).Deployment(600'000) + App("web", 400'000, "3"));
  EXPECT_EQ(Plan(estimate), "200000 x (2 new, 2 web); 100000 x (2 new)");
  EXPECT_EQ(std::tuple(estimate.bound.nodes, estimate.plan.back().first), std::tuple(300'000, 200'001));
}

TEST(Estimate, WhatIsStrandedIsToldForEachNumaNode) {
  const TestNode node = TestNode(kSingleNuma).Devices(kGpu, 2, Ids("0")).Devices(kGpu, 2, Ids("1"));
  const Json answer = Answer(On({.spec = node.spec}, TestPod(Guaranteed(5, "1Gi", "example.com/gpu: 1")).Manifest()));
  const JsonView nodes = answer["plan"].Items().at(0);
  const auto numa = [&](size_t id) { return nodes["numaNodes"].Items().at(id)["resources"]; };
  EXPECT_THAT(nodes["resources"]["cpu"], IsJson("{allocatable: '16', used: '5', stranded: '6'}"));
  EXPECT_THAT(numa(0)["cpu"], IsJson("{allocatable: '8', used: '5', stranded: '3'}"));
  EXPECT_THAT(numa(1)["cpu"], IsJson("{allocatable: '8', used: '0', stranded: '3'}"));
  EXPECT_THAT(numa(0)[kGpu], IsJson("{allocatable: '2', used: '1', stranded: '1'}"));
  EXPECT_THAT(numa(1)["memory"], IsJson("{allocatable: 16Gi, used: 512Mi, stranded: 15Gi}"));
  const Json filled = Answer(On(TwoByEight(), TestPod(Guaranteed(5)).Manifest() + App("web", 1, "1")));
  EXPECT_EQ(filled["plan"].Items().at(0)["resources"]["cpu"]["stranded"].String(), "0");
}

TEST(EstimateDaemonSets, GoOnEveryNodeThatTheySelect) {
  const Estimate estimate = On(Flat(), App("web", 6, "2") + DaemonSet(App("logs", 1, "3")) +
                                           DaemonSet(App("driver", 1, "3", "nodeSelector: {gpu: t4}")));
  EXPECT_EQ(Plan(estimate), "3 x (2 web)");
  EXPECT_EQ(std::tuple(estimate.bound.nodes, estimate.placed), std::tuple(3, 6));
  EXPECT_THAT(Answer(estimate)["onEveryNode"], IsJson("[{kind: DaemonSet, namespace: default, name: logs, count: 1}]"));
  ASSERT_EQ(estimate.passed_over.size(), 1);
  EXPECT_THAT(estimate.passed_over[0].reason, HasSubstr("the node has no label gpu"));
  EXPECT_EQ(Plan(On(Flat(), DaemonSet(App("logs", 1, "3")))), "");
  EXPECT_EQ(Plan(On(Flat(), DaemonSet(App("logs", 1, "9")) + App("web", 1, "1"))), "1 x (1 web); 1 logs left");
}

TEST(EstimateDaemonSets, CountOnceHoweverTheyAreGiven) {
  NodeTemplate node = Flat();
  node.pods = {AsResident(TestPod(Requests("cpu: 6")).Read(), "logs")};
  const auto exported = [](const char* name) {
    return TestPod(Requests("cpu: 2"))
        .Named(name)
        .Metadata("ownerReferences: [{kind: DaemonSet, controller: true}]")
        .Manifest();
  };
  const std::string web = App("web", 6, "2");
  EXPECT_EQ(Plan(On(node, web)), "6 x (1 web)");
  EXPECT_EQ(Plan(On(node, web + DaemonSet(App("logs", 1, "4")))), "3 x (2 web)");
  EXPECT_EQ(Plan(On(node, web + exported("logs-aaaaa") + exported("logs-bbbbb"))), "2 x (3 web)");
}

TEST(EstimateDaemonSets, AnExportedPodAloneIsCountedEverywhereWithAWarning) {
  const Estimate estimate =
      On(Flat(), App("web", 1, "1") +
                     TestPod().Named("logs-aaaaa").Metadata("ownerReferences: [{kind: DaemonSet}]").Manifest());
  EXPECT_THAT(estimate.daemon_sets.at(0).workload.warnings,
              ElementsAre(HasSubstr("its DaemonSet may select only some")));
}

TEST(EstimateHostnames, PodsThatExcludeEachOtherGetANodeEach) {
  const Estimate apart = On(Flat(), App("db", 3, "2", Apart(Must(PodTermOn("app: db")))) + App("web", 7, "1"));
  EXPECT_EQ(Plan(apart), "1 x (1 db, 6 web); 1 x (1 db, 1 web); 1 x (1 db)");
  EXPECT_EQ(apart.bound.reason, "3 pods may not share a node");
  EXPECT_THAT(Answer(apart)["remarks"], IsJson("[]"));
  EXPECT_EQ(Plan(On(Flat(), App("db", 2, "2", Apart(Must(PodTermOn("app: web")))) + App("web", 2, "1"))),
            "1 x (2 db); 1 x (2 web)");
  TestPod port("", "ports: [{hostPort: 443}]");
  const std::string first = port.Deployment(2);
  const Estimate ports = On(Flat(), first + port.Named("old").Deployment(3));
  EXPECT_EQ(Plan(ports), "2 x (1 new); 3 x (1 old)");
  EXPECT_EQ(ports.bound.reason, "5 pods want the host port 443");
}

TEST(EstimateHostnames, TheWidestWorkloadGoesFirst) {
  std::string pods = App("wide", 40, "500m", Apart(Must(PodTermOn("app: wide"))));
  for (int i = 0; i < 100; ++i) {
    const std::string name = fmt::format("service-{}", i);
    pods += App(name, 3, "7", Apart(Must(PodTermOn("app: " + name))));
  }
  EXPECT_EQ(On(Flat(63), pods).nodes, 40);
}

TEST(EstimateSpread, OverHostnamesTakesNoNodesOfItsOwn) {
  const std::string web = App("web", 30, "100m", Spread(SpreadOver(kube::kHostnameLabel, "web")));
  EXPECT_EQ(Plan(On(Flat(), web)), "1 x (30 web)");
  EXPECT_EQ(Plan(On(Flat(), web + App("db", 3, "7"))), "3 x (10 web, 1 db)");
  EXPECT_THAT(Answer(On(Flat(), web))["remarks"], IsJson("[]"));
}

TEST(EstimateSpread, MinDomainsAsksForSoManyNodes) {
  const auto web = [](int replicas) {
    return App("web", replicas, "100m", Spread(SpreadOver(kube::kHostnameLabel, "web", 1, "minDomains: 3")));
  };
  EXPECT_EQ(Plan(On(Flat(), web(2))), "2 x (1 web)");
  const Estimate many = On(Flat(), web(30));
  EXPECT_EQ(Plan(many), "3 x (10 web)");
  EXPECT_EQ(many.bound.nodes, 3);
}

TEST(EstimateSpread, ANodeThatIsFullHoldsTheOthersDown) {
  // No web fits beside a db, so that node has none, and every other may have one.
  const Estimate estimate =
      On(Flat(), App("web", 5, "1", Spread(SpreadOver(kube::kHostnameLabel, "web"))) + App("db", 1, "7500m"));
  EXPECT_EQ(Plan(estimate), "5 x (1 web); 1 x (1 db)");
  EXPECT_THAT(Answer(estimate)["caveatCodes"].Strings(), Contains("FarAboveBound"));
}

TEST(EstimateAffinity, OneHardPairChangesNothingForTheOthers) {
  std::string easy;
  for (int i = 0; i < 50; ++i) {
    easy += App(fmt::format("cache-{}", i), 3, "100m") +
            App(fmt::format("web-{}", i), 3, "200m", Near(Must(PodTermOn(fmt::format("app: cache-{}", i)))));
  }
  const std::string hard = App("proxy", 3, "1") + App("db", 3, "40", Near(Must(PodTermOn("app: proxy"))));
  const Estimate estimate = On(Flat(63), easy + hard);
  EXPECT_EQ(std::tuple(estimate.nodes, estimate.placed), std::tuple(3, 306));
}

TEST(EstimateAffinity, AChainOfAnyLengthIsPlaced) {
  std::string pods = App("link-0", 1, "10m");
  for (int i = 1; i < 100; ++i)
    pods += App(fmt::format("link-{}", i), 1, "10m", Near(Must(PodTermOn(fmt::format("app: link-{}", i - 1)))));
  const Estimate estimate = On(Flat(), pods);
  EXPECT_EQ(std::tuple(estimate.nodes, estimate.placed), std::tuple(1, 100));
}

TEST(EstimateAffinity, TwoThatFollowEachOtherHaveNoFirstPod) {
  EXPECT_EQ(
      On(Flat(), App("a", 1, "1", Near(Must(PodTermOn("app: b")))) + App("b", 1, "1", Near(Must(PodTermOn("app: a")))))
          .UnplacedPods(),
      2);
}

TEST(EstimateAffinity, SeekersJoinThoseThatTheySeek) {
  const std::string web = App("web", 4, "3", Near(Must(PodTermOn("app: db"))));
  const Estimate estimate = On(Flat(), web + App("db", 2, "2") + App("batch", 1, "6"));
  EXPECT_EQ(Plan(estimate), "2 x (1 db, 2 web); 1 x (1 batch)");
  EXPECT_THAT(Answer(estimate)["remarks"], IsJson("[]"));
  EXPECT_EQ(Plan(On(Flat(), web + App("db", 1, "2"))), "1 x (1 db, 2 web); 2 web left");
  EXPECT_EQ(Plan(On(Flat(), web + DaemonSet(App("db", 1, "2")))), "2 x (2 web)");
  EXPECT_EQ(Plan(On(Flat(), App("a", 1, "3", Near(Must(PodTermOn("app: b")))) +
                                App("b", 1, "2", Near(Must(PodTermOn("app: c")))) + App("c", 1, "1"))),
            "1 x (1 c, 1 b, 1 a)");
}

TEST(EstimateAffinity, DifferentSoughtWorkloadsLeaveRoomForTheirSeekers) {
  const Estimate estimate =
      On(Flat(), App("a", 1, "4") + App("b", 1, "4") + App("x", 1, "2", Near(Must(PodTermOn("app: a")))) +
                     App("z", 1, "2", Near(Must(PodTermOn("app: b")))));
  EXPECT_EQ(Plan(estimate), "1 x (1 a, 1 x); 1 x (1 b, 1 z)");
}

TEST(EstimateAffinity, AGroupThatIsDrawnToItselfGetsOneNode) {
  EXPECT_EQ(Plan(On(Flat(), App("ring", 6, "2", Near(Must(PodTermOn("app: ring")))))), "1 x (4 ring); 2 ring left");
}

TEST(EstimateAffinity, AGroupThatIsDrawnToItselfStartsWhereItHasRoom) {
  EXPECT_EQ(Plan(On(Flat(), App("a", 2, "3", Near(Must(PodTermOn("app: a")))) +
                                App("b", 3, "2", Near(Must(PodTermOn("app: b")))))),
            "1 x (2 a); 1 x (3 b)");
}

TEST(EstimateAffinity, OverAZoneIsNotEvaluated) {
  NodeTemplate node = Flat();
  node.spec.labels["zone"] = "a";
  const Estimate estimate = On(node, App("web", 2, "4", Near(Must(PodTermOn("app: db", "zone")))));
  EXPECT_EQ(Plan(estimate), "1 x (2 web)");
  EXPECT_THAT(TextsOf(estimate.items.at(0).workload.not_evaluated), ElementsAre(HasSubstr("pod affinity")));
}

TEST(EstimatePreferences, JustThoseThatTheNodeDoesNotMeetAreGivenUp) {
  const std::vector<std::pair<StringMap, std::vector<int64_t>>> rows = {
      {{}, {100, 80}}, {{{"light", ""}}, {100}}, {{{"heavy", ""}}, {80}}, {{{"heavy", ""}, {"light", ""}}, {}}};
  for (const auto& [labels, given_up] : rows) {
    NodeTemplate node = Flat();
    node.spec.labels = labels;
    node.spec.labels["second"] = "";
    const Estimate estimate = On(node, Choosy(Has("first") + ", " + Has("second")));
    EXPECT_EQ(Plan(estimate), "2 x (2 web)");
    EXPECT_EQ(WeightsGivenUp(estimate), given_up);
    EXPECT_THAT(estimate.items.at(0).tolerated, IsEmpty());
  }
}

TEST(EstimatePreferences, ARequiredTermOutlastsASoftTaintAndIsNeverGivenUp) {
  NodeTemplate node = Flat();
  node.spec.labels = {{"first", ""}, {"heavy", ""}, {"light", ""}};
  node.spec.taints = {{"spot", "", kube::kPreferNoSchedule}};
  const Estimate estimate = On(node, Choosy(Has("first") + ", " + Has("second")));
  EXPECT_EQ(Plan(estimate), "2 x (2 web)");
  EXPECT_THAT(WeightsGivenUp(estimate), IsEmpty());
  EXPECT_EQ(estimate.items.at(0).tolerated, node.spec.taints);
  EXPECT_EQ(Plan(On(node, Choosy(Has("second")))), "4 web left");
}

TEST(EstimatePreferences, AntiAffinityIsHonouredAndItsPriceIsTold) {
  const std::string web = App("web", 3, "1", Apart(Would(Wish(10, "app: web"))));
  const Estimate estimate = On(Flat(), web);
  EXPECT_EQ(Plan(estimate), "3 x (1 web)");
  EXPECT_THAT(WeightsGivenUp(estimate), IsEmpty());
  EXPECT_EQ(estimate.nodes_without_preferences, 1);
  EXPECT_EQ(estimate.bound.nodes, 1);
  const Estimate crowded =
      On(Flat(), App("web", 3, "1", Apart(Would(Wish(10, "app: logs")))) + DaemonSet(App("logs", 1, "1")));
  EXPECT_EQ(Plan(crowded), "1 x (3 web)");
  EXPECT_THAT(WeightsGivenUp(crowded), ElementsAre(10));
}

TEST(EstimatePreferences, AffinityIsGivenUpOnlyAsFarAsNeeded) {
  // Beside db there is room for two of web, beside big for none, and logs is everywhere.
  const std::vector<std::tuple<const char*, const char*, int64_t, std::vector<int64_t>>> rows = {
      {"db", "logs", 2, {}},  {"db", "logs", 3, {90}},   {"logs", "db", 3, {10}},
      {"db", "big", 2, {10}}, {"db", "absent", 2, {10}}, {"big", "db", 3, {90, 10}}};
  for (const auto& [heavy, light, replicas, given_up] : rows) {
    const std::string wishes = Wish(10, std::string("app: ") + light) + ", " + Wish(90, std::string("app: ") + heavy);
    const Estimate estimate = On(Flat(), App("web", replicas, "2", Near(Would(wishes))) + App("db", 1, "3") +
                                             App("big", 1, "7") + DaemonSet(App("logs", 1, "1")));
    EXPECT_EQ(estimate.placed, replicas + 2) << Plan(estimate);
    EXPECT_EQ(WeightsGivenUp(estimate), given_up) << Plan(estimate);
  }
}

TEST(EstimatePreferences, OneWorkloadsWishNeverKeepsAnothersPodsOut) {
  const Estimate estimate = On(Flat(), App("db", 1, "1", Apart(Would(Wish(10, "suite: shop")))) +
                                           App("web", 2, "1", Near(Must(PodTermOn("app: db")))));
  EXPECT_EQ(Plan(estimate), "1 x (1 db, 2 web)");
  EXPECT_THAT(WeightsGivenUp(estimate), ElementsAre(10));
}

TEST(EstimatePreferences, AGroupCanBeDrawnBothToItselfAndToAnother) {
  const Estimate estimate =
      On(Flat(),
         App("db", 1, "2") + App("web", 2, "1", Near(Must(PodTermOn("app: db")) + ", " + Would(Wish(10, "app: web")))));
  EXPECT_EQ(Plan(estimate), "1 x (1 db, 2 web)");
  EXPECT_THAT(WeightsGivenUp(estimate), IsEmpty());
}

TEST(EstimatePreferences, LeaveNoTraceInTheInputOrInLaterAnswers) {
  const Input input = ReadWorkloads(Choosy() + App("db", 3, "1", Apart(Would(Wish(10, "app: db")))));
  const kube::Pod db = *input.workloads.at(1).pod;
  NodeTemplate liked = Flat();
  liked.spec.labels = {{"heavy", ""}, {"light", ""}};
  const Json before = Answer(EstimateNodes(liked, input));
  EXPECT_THAT(WeightsGivenUp(EstimateNodes(Flat(), input)), ElementsAre(100, 80));
  EXPECT_EQ(Answer(EstimateNodes(liked, input)), before);
  EXPECT_EQ(*input.workloads.at(1).pod, db);
}

TEST(EstimateRanking, IsByPodsLeftOutThenPreferencesThenCostThenNodes) {
  const StringMap both = {{"heavy", ""}, {"light", ""}};
  const std::vector<std::tuple<unsigned, std::optional<double>, StringMap, bool>> best_first = {
      {4, 0.1, both, false},
      {16, 0.5, both, false},
      {8, 0.25, both, false},
      {16, {}, both, false},
      {8, {}, both, false},
      {16, 0.04, {{"light", ""}}, false},
      {16, 0.03, {{"heavy", ""}}, false},
      {16, 0.02, both, true},
      {2, 0.01, both, false}};
  std::vector<Estimate> estimates;
  for (const auto& [cpus, price, labels, tainted] : best_first) {
    NodeTemplate node = Flat(cpus);
    node.spec.name = std::to_string(best_first.size() - estimates.size());
    node.spec.labels = labels;
    node.price = price;
    if (tainted) node.spec.taints = {{"spot", "", kube::kPreferNoSchedule}};
    estimates.insert(estimates.begin(), On(node, Choosy()));
  }
  Rank(estimates);
  const Json answer = ToJson(estimates, {});
  EXPECT_THAT(answer["answers"].Map([](JsonView one) { return one["node"].String(); }),
              ElementsAre("9", "8", "7", "6", "5", "4", "3", "2", "1"));
  EXPECT_EQ(answer["nodes"].Integer(), 4);
  EXPECT_THAT(answer["cost"], IsJson("0.4"));
}

}  // namespace
}  // namespace estimator
