#include "fleet/plan/cluster_plan.h"
#include "estimator/planning/plan_json.h"
#include "tests/unit/support/apps.h"
#include "tests/unit/support/dice.h"
#include "tests/unit/support/fleets.h"
#include "tests/unit/support/replay.h"

namespace fleet {
namespace {

using estimator::NodeTemplate;
using estimator::Plan;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TestNode Plain(const std::string& name, unsigned cpus = 8, const StringMap& labels = {}) {
  return Named(name, TestNode("none", "", {.sockets = 1, .cores = cpus}), labels);
}

NodeTemplate Priced(const TestNode& node, std::optional<double> price) { return {.spec = node.spec, .price = price}; }

// As the API server has it, with its constraints.
kube::Pod Running(const std::string& name, const std::string& cpu, const std::string& spec = "") {
  kube::Pod pod = TestPod(Requests("cpu: " + cpu))
                      .Named(name)
                      .Metadata("labels: {app: " + name.substr(0, name.find('-')) + "}")
                      .Spec(spec)
                      .Read();
  pod.constraints_for_moving = pod.constraints;
  return pod;
}

Plan PlanFor(const std::vector<TestNode>& nodes, const std::string& manifests, ClusterPlanOptions options = {}) {
  return PlanOnCluster(FleetOf(nodes), manifests.empty() ? estimator::Input() : estimator::ReadWorkloads(manifests),
                       std::move(options));
}

Plan MixFor(std::vector<NodeTemplate> templates, const std::string& manifests, int64_t spare = 0) {
  return estimator::MakePlan(
      {.input = estimator::ReadWorkloads(manifests), .templates = std::move(templates), .spare = spare});
}

// "like-a=2 gpu=1"
std::string Added(const Plan& plan) {
  std::vector<std::string> parts;
  for (const estimator::NodeKind& kind : plan.kinds) {
    if (kind.nodes > 0) parts.push_back(fmt::format("{}={}", kind.name, kind.nodes));
  }
  if (!plan.unplaced.empty()) parts.push_back(fmt::format("left={}", PodsOf(plan.unplaced)));
  return fmt::to_string(fmt::join(parts, " "));
}

// "db>b web>nowhere"
std::string Moves(const Plan& plan) {
  std::vector<std::string> parts;
  parts.reserve(plan.moves.size());
  for (const estimator::Move& move : plan.moves)
    parts.push_back(plan.items[move.item].pod().name + ">" + (move.to.empty() ? "nowhere" : move.to));
  return fmt::to_string(fmt::join(parts, " "));
}

TEST(ClusterPlan, FillsTheNodesAsTheyAreBeforeItAddsAny) {
  const std::vector nodes = {Named("a", TestNode(kSingleNuma).FreeCpus({4, 3})),
                             Named("b", TestNode(kSingleNuma).FreeCpus({6, 0}))};
  const Plan plan = PlanFor(nodes, TestPod(Guaranteed(5)).Deployment(4));
  EXPECT_EQ(Added(plan), "like-a=2");
  const Json json = ToJson(plan);
  EXPECT_THAT(json["existing"],
              IsJson("[{node: b, pods: [{kind: Deployment, namespace: default, name: new, count: 1}]}]"));
  EXPECT_THAT(json["shortfalls"].Items().at(0)["reasons"],
              IsJson("{node(s) have no NUMA node with 5 free CPUs: 1, Insufficient cpu: 1}"));
  EXPECT_EQ(std::tuple(json["nodes"].Integer(), json["lowerBound"].Integer(), json["placed"].Integer()),
            std::tuple(2, 1, 4));
  EXPECT_EQ(Added(PlanFor(nodes, TestPod(Guaranteed(3)).Deployment(4))), "");
  EXPECT_EQ(Added(PlanFor(nodes, TestPod(Guaranteed(5)).Deployment(4), {.templates = {Priced(Plain("big", 16), 2)}})),
            "big=1");
}

TEST(ClusterPlan, AWorkloadThatRunsCountsForTheDifference) {
  const std::vector nodes = {Plain("a").Run(Running("web-1", "4")).Run(Running("web-2", "4"))};
  const TestPod web = TestPod(Requests("cpu: 4")).Metadata("labels: {app: web}");
  EXPECT_EQ(Added(PlanFor(nodes, web.Deployment(2))), "");
  const Plan grown = PlanFor(nodes, web.Deployment(5));
  EXPECT_EQ(std::pair(Added(grown), grown.placed), (std::pair<std::string, int64_t>("like-a=2", 3)));
}

TEST(ClusterPlan, NewNodesAreOfTheKindThatThePodsNeed) {
  const std::vector nodes = {Plain("a-gpu", 64).Devices(kGpu, 1, {}).Run(Running("busy", "64")),
                             Plain("b").Run(Running("busy", "8"))};
  EXPECT_EQ(Added(PlanFor(nodes, App("web", 4, "4"))), "like-b=2");
  EXPECT_EQ(Added(PlanFor(nodes, App("web", 4, "4") + TestPod(Limits("cpu: 1, example.com/gpu: 1")).Manifest())),
            "like-a-gpu=1");
}

TEST(ClusterPlan, AnUnknownNodeIsNoRoomAndIsSaid) {
  const Fleet nodes({[] {
    return NodeRecord{.name = "a", .unknown = {"its agent has stopped"}, .snapshot = Plain("a").Description()};
  }});
  const estimator::Input input = estimator::ReadWorkloads(App("web", 1, "1"));
  const Plan plan = PlanOnCluster(nodes, input, {.templates = {Priced(Plain("new"), 1)}});
  EXPECT_EQ(Added(plan), "new=1");
  EXPECT_THAT(ToJson(plan)["caveatCodes"].Strings(), Contains("NodeUnknown"));
  EXPECT_EQ(Added(PlanOnCluster(nodes, input, {})), "left=1");
}

TEST(ClusterPlan, SpreadsOverTheZonesOfTheNodes) {
  const std::vector nodes = {Plain("a", 8, {{"zone", "1"}}), Plain("b", 8, {{"zone", "2"}}).Run(Running("busy", "8"))};
  EXPECT_EQ(Added(PlanFor(nodes, App("web", 6, "1"))), "");
  EXPECT_EQ(Added(PlanFor(nodes, App("web", 6, "1", Spread(SpreadOver("zone", "web"))))), "like-b=1");
  EXPECT_EQ(Added(PlanFor(nodes, App("db", 3, "1", Apart(Must(PodTermOn("app: db", "zone")))))), "like-b=1 left=1");
  EXPECT_EQ(Added(PlanFor(nodes, App("near", 1, "1", Near(Must(PodTermOn("app: busy", "zone")))))), "like-b=1");
}

TEST(ClusterPlan, ALabelThatNoNodeHasIsReallyMissing) {
  EXPECT_EQ(Added(PlanFor({Plain("a")}, App("web", 2, "1", Spread(SpreadOver("zone", "web"))))), "left=2");
}

TEST(ClusterPlan, AFollowerBringsItsTargetIntoItsOwnZone) {
  const std::string app = App("app", 3, "1", "nodeSelector: {zone: '2'}, " + Near(Must(PodTermOn("app: db", "zone"))));
  EXPECT_EQ(Added(PlanFor({Plain("a", 8, {{"zone", "1"}}), Plain("b", 8, {{"zone", "2"}})}, App("db", 1, "1") + app)),
            "");
}

TEST(ClusterPlan, AJobsPodsAreNotADeploymentsReplicas) {
  kube::Pod of_job = Running("web-migration", "1");
  of_job.labels["job-name"] = "migration";
  EXPECT_EQ(PlanFor({Plain("a").Run(of_job)}, TestPod().Metadata("labels: {app: web}").Deployment(2)).placed, 2);
}

TEST(Spare, AZoneThatHasLostItsLastNodeNoLongerCounts) {
  const std::vector nodes = {Plain("a", 8, {{"zone", "1"}}), Plain("b", 8, {{"zone", "2"}}),
                             Plain("c", 8, {{"zone", "3"}})};
  EXPECT_EQ(Added(PlanFor(nodes, App("web", 6, "1", Spread(SpreadOver("zone", "web"))), {.spare = 1})), "");
}

TEST(ClusterPlan, NoNodeIsAddedForAPreference) {
  const Plan plan = PlanFor({Plain("a")}, App("web", 3, "1", Apart(Would(Wish(1, "app: web")))));
  EXPECT_EQ(Added(plan), "");
  EXPECT_THAT(TextsOf(plan.items.at(0).workload.not_evaluated), ElementsAre(HasSubstr("preferred affinity")));
}

TEST(ClusterPlan, ANewDaemonSetTakesRoomOnTheNodesThatExist) {
  const std::vector nodes = {Plain("a"), Plain("b").Run(Running("busy", "7"))};
  const Plan plan = PlanFor(nodes, DaemonSet(App("logs", 1, "2")) + App("web", 4, "2"));
  EXPECT_EQ(Added(plan), "like-a=1 left=1");
  EXPECT_THAT(plan.unplaced.at(0).reason, HasSubstr("on b: Insufficient cpu"));
}

TEST(Drain, MovesEachPodByItsOwnRules) {
  kube::Pod daemon = Running("logs-aaaaa", "1");
  daemon.of_daemon_set = true;
  const std::string apart = Apart(Must(PodTermOn("app: db")));
  const std::vector nodes = {Plain("a", 8, {{"disk", "ssd"}})
                                 .Run(daemon)
                                 .Run(Running("db-0", "3", apart))
                                 .Run(Running("cache", "2", "nodeSelector: {disk: ssd}"))
                                 .Run(Running("tied", "1", "nodeSelector: {kubernetes.io/hostname: a}")),
                             Plain("b").Run(Running("db-1", "1", apart)), Plain("c")};
  const Plan plan = PlanFor(nodes, "", {.drain = {"a"}});
  EXPECT_EQ(Moves(plan), "cache>like-a-1 db-0>c tied>nowhere");
  EXPECT_EQ(Added(plan), "like-a=1 left=1");
  EXPECT_THAT(ToJson(plan)["caveatCodes"].Strings(), Not(Contains("PodTermsUnread")));
  EXPECT_THAT(FailureOf([&] { PlanFor(nodes, "", {.drain = {"d"}}); }), HasSubstr("no node is named \"d\""));
}

TEST(Drain, FlagsBudgetsAndSaysWhatASnapshotLacks) {
  TestPod pod(Requests("cpu: 1"));
  pod.Metadata("labels: {app: db}").Spec("volumes: [{name: v, emptyDir: {}}]");
  Plan plan = PlanFor({Plain("a").Run(pod), Plain("b")}, "", {.drain = {"a"}});
  AddBudgets(
      [](const std::string&) {
        return std::vector<kube::Budget>{{.name = "db", .pods = kube::ParseSelector("app=db")}};
      },
      plan);
  const Json json = ToJson(plan);
  EXPECT_THAT(json["moves"],
              IsJson(R"([{namespace: default, name: new, from: a, to: b, toNewNode: false, localStorage: true,
                                         volumeClaims: false, hasNoController: false, budgets: [db]}])"));
  EXPECT_THAT(plan.notes, ElementsAre(HasSubstr("default/db allows 0 disruptions now, and this takes 1")));
  EXPECT_THAT(json["caveatCodes"].Strings(), ElementsAre("PodTermsUnread"));
}

TEST(Spare, IsWhatTheWorstLossNeeds) {
  const std::vector nodes = {Plain("a").Run(Running("db", "7")), Plain("b").Run(Running("web", "3")),
                             Plain("c").Run(Running("job", "2"))};
  const Plan one = PlanFor(nodes, "", {.spare = 1});
  EXPECT_EQ(Added(one), "like-a=1");
  EXPECT_THAT(ToJson(one)["spare"], IsJson("{lostAtOnce: 1, nodes: 1, lossesTried: 3, exhaustive: true, worstLoss: "
                                           "{nodes: [a], pods: 1, spareNodesUsed: 1}}"));
  EXPECT_EQ(Added(PlanFor({nodes[1], nodes[2]}, "", {.spare = 1})), "");
  // With one spare node, losing it together with a would leave db without room.
  EXPECT_EQ(Added(PlanFor(nodes, "", {.spare = 2})), "like-a=2");
}

TEST(Spare, CoversTheNodesOfThePlanAndTheSpareOnesThemselves) {
  for (const int64_t spare : {1, 2, 3})
    EXPECT_EQ(Added(MixFor({Priced(Plain("t"), 1)}, App("db", 1, "7"), spare)), fmt::format("t={}", 1 + spare));
}

TEST(Spare, SaysWhereItHasNotTriedEveryLoss) {
  std::vector<TestNode> nodes;
  nodes.reserve(40);
  for (int i = 0; i < 40; ++i)
    nodes.push_back(Plain(fmt::format("n{}", i)).Run(Running(fmt::format("web-{}", i), "5")));
  EXPECT_TRUE(PlanFor(nodes, "", {.spare = 2}).spare->is_exhaustive);
  const Plan plan = PlanFor(nodes, "", {.spare = 3});
  EXPECT_EQ(Added(plan), "like-n0=3");
  EXPECT_FALSE(plan.spare->is_exhaustive);
  EXPECT_THAT(TextsOf(plan.caveats), Contains(HasSubstr("not every loss of 3 nodes was tried")));
}

TEST(Mix, PutsEachPodWhereItIsCheapest) {
  const std::vector templates = {Priced(Plain("cpu", 16), 1), Priced(Plain("gpu", 16).Devices(kGpu, 2, {}), 10),
                                 Priced(Plain("small", 4), 0.3)};
  const std::string training = TestPod(Limits("cpu: 4, example.com/gpu: 1")).Deployment(4);
  const Plan plan = MixFor(templates, training + App("web", 17, "2"));
  EXPECT_EQ(Added(plan), "cpu=1 gpu=2 small=1");
  EXPECT_EQ(plan.Cost(), 21.3);
  EXPECT_EQ(Added(MixFor({Priced(Plain("unpriced", 64), std::nullopt), templates[0]}, App("web", 16, "2"))), "cpu=2");
}

TEST(Mix, SpreadsOverTheZonesOfTheTemplates) {
  const std::string web = App("web", 6, "1", Spread(SpreadOver("zone", "web")));
  const std::vector templates = {Priced(Plain("a", 8, {{"zone", "1"}}), 1), Priced(Plain("b", 8, {{"zone", "2"}}), 2)};
  EXPECT_EQ(Added(MixFor(templates, web)), "a=1 b=1");
  EXPECT_THAT(TextsOf(MixFor({templates[0]}, web).items.at(0).workload.not_evaluated),
              ElementsAre(HasSubstr("beyond the hostname")));
}

std::string RandomApps(Dice& dice, unsigned count, bool with_zones) {
  std::string apps;
  for (unsigned i = 0; i < count; ++i) {
    const std::string name = fmt::format("app{}", i);
    const std::string key = with_zones && dice.OneIn(2) ? "zone" : kube::kHostnameLabel;
    const std::string other = fmt::format("app: app{}", dice.From(0, i));
    const std::string both =
        SpreadOver(kube::kHostnameLabel, name) + ", " + SpreadOver(with_zones ? "zone" : "absent", name, 2);
    apps +=
        App(name, dice.Of({1, 2, 3, 3, 7, 25}), dice.Of({"100m", "500m", "1", "2", "3"}),
            dice.Of<std::string>(
                {"", "", Near(Must(PodTermOn(other, key))), Apart(Must(PodTermOn(other, key))), Spread(both),
                 Spread(SpreadOver(key, name, static_cast<int>(dice.From(1, 2)), dice.Of({"", "minDomains: 3"})))}));
  }
  return apps;
}

TEST(ClusterPlanProperty, EveryPlanOverZonesCanBeCarriedOut) {
  int64_t pods = 0;
  for (unsigned seed = 0; seed < 150; ++seed) {
    Dice dice(seed);
    std::vector<TestNode> nodes;
    for (unsigned i = dice.From(2, 12); i > 0; --i) {
      nodes.push_back(Plain(fmt::format("n{}", i), dice.Of({8U, 16U}), {{"zone", std::to_string(dice.From(1, 3))}}));
      nodes.back().Run(Running(fmt::format("app{}-{}", dice.From(0, 5), i), dice.Of({"1", "4", "8"})));
    }
    const Plan plan = PlanFor(nodes, RandomApps(dice, dice.From(1, 20), /*with_zones=*/true));
    Replay replay(plan.items);
    for (const TestNode& node : nodes) {
      const auto filled = std::ranges::find(plan.filled, node.spec.name, &estimator::FilledNode::name);
      const auto model = node.Model();
      replay.AddNode(model, model->state,
                     filled == plan.filled.end() ? std::vector<estimator::Placement>() : filled->pods);
    }
    for (const estimator::NodeKind& kind : plan.kinds) replay.AddNodes(kind);
    ASSERT_EQ(replay.Run(), "") << "seed " << seed;
    ASSERT_EQ(replay.bound(), plan.placed);
    ASSERT_LE(plan.bound.nodes, plan.Nodes()) << "seed " << seed;
    pods += plan.placed;
  }
  EXPECT_GT(pods, 5000);
}

TEST(MixProperty, IsNeverDearerThanTheBestSingleTemplate) {
  int cheaper = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    Dice dice(seed);
    std::vector<NodeTemplate> templates;
    for (const unsigned cpus : {4U, 8U, 32U})
      templates.push_back(Priced(Plain(fmt::format("t{}", cpus), cpus), cpus * dice.From(8, 12)));
    const std::string apps = RandomApps(dice, dice.From(1, 20), /*with_zones=*/false);
    const Plan mix = MixFor(templates, apps);
    Replay replay(mix.items);
    for (const estimator::NodeKind& kind : mix.kinds) replay.AddNodes(kind);
    ASSERT_EQ(replay.Run(), "") << "seed " << seed;
    std::pair<int64_t, double> best(INT64_MAX, 0);
    for (const NodeTemplate& one : templates) {
      const estimator::Estimate single = EstimateNodes(one, estimator::ReadWorkloads(apps));
      best = std::min(best, {single.UnplacedPods(), *single.Cost()});
    }
    const std::pair ours(PodsOf(mix.unplaced), *mix.Cost());
    ASSERT_LE(ours, best) << "seed " << seed;
    cheaper += ours < best ? 1 : 0;
  }
  EXPECT_GT(cheaper, 10);
}

}  // namespace
}  // namespace fleet
