#include "estimator/fit/eviction.h"

#include <random>

#include "tests/unit/support/nodes.h"

namespace estimator {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr int64_t kHigh = 100;

EvictionAdvice AdviceOn(const TestNode& node, const TestPod& pod, int64_t priority = kHigh) {
  return AnswerOn(node, pod.Manifest(), {.evict = true, .priority = priority}).eviction.value();
}

std::vector<std::string> Names(const EvictionAdvice& advice) {
  std::vector<std::string> names;
  names.reserve(advice.victims.size());
  for (const Victim& victim : advice.victims) names.push_back(victim.pod->name);
  return names;
}

TestPod Sharing(int cpus, const std::string& name = "new") {
  return TestPod(Requests(fmt::format("cpu: {}", cpus))).Named(name);
}

// Bit i of `gone` stands for the i-th resident.
bool FitsWithout(const NodeModel& model, const Demand& demand, unsigned gone) {
  NodeState state = model.state;
  for (size_t i = 0; i < model.residents.size(); ++i) {
    if ((gone & Bit(i)) != 0) Remove(model, model.residents[i], state);
  }
  Effort effort(kEffortForOnePod);
  return Judge(model, state, demand, effort).fits();
}

// 0 if no set of pods will do.
int FewestByTryingEverySet(const NodeModel& model, const Demand& demand) {
  unsigned allowed = 0;
  for (size_t i = 0; i < model.residents.size(); ++i) allowed |= model.residents[i].pod->priority < kHigh ? 1U << i : 0;
  int fewest = 0;
  for (unsigned gone = allowed; gone != 0; gone = (gone - 1) & allowed) {
    if ((fewest == 0 || Width(gone) < fewest) && FitsWithout(model, demand, gone)) fewest = Width(gone);
  }
  return fewest;
}

TestPod RandomPod(std::mt19937& random, unsigned scale) {
  const auto resources = [&] {
    const auto cpus = 1 + (random() % (2UL * scale));
    const std::string memory = fmt::format("{}Gi", 1 + (random() % (5UL * scale)));
    if (random() % 5 == 0) return Requests(fmt::format("cpu: {}, memory: {}", cpus, memory));
    return Guaranteed(cpus, memory, random() % 3 == 0 ? "example.com/gpu: 1" : "");
  };
  const char* port = random() % 6 == 0 ? "ports: [{hostPort: 80}]" : "";
  TestPod pod(resources(), port);
  if (random() % 4 == 0) pod.Init(resources());
  if (random() % 6 == 0) pod.App(resources());
  return pod;
}

TestNode RandomNode(std::mt19937& random) {
  const std::string policy(kube::kTopologyPolicies.at(random() % 4));
  TestNode node(policy, random() % 2 == 0 ? kPodScope : "", {.cores = 4, .threads = 2});
  node.spec.config.static_memory = random() % 2 == 0;
  node.Devices(kGpu, 2, Ids("0")).Devices(kGpu, 1, Ids("1"));
  for (int i = 0; i < 9; ++i) {
    const char* priority = random() % 6 == 0 ? "priority: 100" : "priority: 1";
    node.Bind(RandomPod(random, 1).Named(fmt::format("p{}", i)).Spec(priority));
  }
  return node;
}

TEST(AdviseEviction, FindsAsFewPodsAsTryingEverySetDoes) {
  std::map<int, int> sizes;
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    std::mt19937 random(seed);
    const auto model = RandomNode(random).Model();
    const kube::Pod pod = RandomPod(random, 4).Read();
    const Demand demand = DemandOf(*model, pod);
    if (FitsWithout(*model, demand, 0)) continue;
    const EvictionAdvice advice = AdviseEviction(*model, model->state, demand, kHigh);
    const int fewest = FewestByTryingEverySet(*model, demand);
    ++sizes[fewest];
    ASSERT_EQ(std::ssize(advice.victims), fewest);
    ASSERT_TRUE(advice.proven);
    unsigned gone = 0;
    for (const Victim& victim : advice.victims) {
      ASSERT_LT(victim.pod->priority, kHigh);
      gone |= 1U << (std::ranges::find(model->residents, victim.pod, &Resident::pod) - model->residents.begin());
    }
    ASSERT_EQ(FitsWithout(*model, demand, gone), fewest > 0);
  }
  for (int size = 0; size <= 3; ++size) EXPECT_GE(sizes[size], 10) << size;
}

TEST(AdviseEviction, ClearsTheNumaNodeThatCostsTheFewestPods) {
  TestNode node(kSingleNuma);
  for (const auto& [name, cpus] : {std::pair("a", "0-1"), {"b", "2-3"}, {"c", "4-5"}, {"d", "8-12"}, {"e", "13"}})
    node.Run(TestPod(Guaranteed(topology::CpuSet::Parse(cpus).size())).Named(name), {Ids(cpus)});
  EXPECT_THAT(Names(AdviceOn(node, TestPod(Guaranteed(7)))), ElementsAre("d"));
}

TEST(AdviseEviction, TakesTheLeastImportantOfEquals) {
  const TestNode node = TestNode().Run(Sharing(8, "a").Spec("priority: 9")).Run(Sharing(8, "b").Spec("priority: 2"));
  EXPECT_THAT(Names(AdviceOn(node, Sharing(8))), ElementsAre("b"));
}

TEST(AdviseEviction, RemovesAPodThatIsInTheWayWithoutHoldingAnything) {
  const TestNode node = TestNode().Run(Sharing(1, "idle")).Run(TestPod().Named("db").Metadata("labels: {app: db}"));
  const TestPod pod = TestPod().Spec(
      "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
      "[{labelSelector: {matchLabels: {app: db}}, topologyKey: kubernetes.io/hostname}]}}");
  EXPECT_THAT(Names(AdviceOn(node, pod)), ElementsAre("db"));
}

TEST(AdviseEviction, SparesProtectedPodsAndThoseOfNoLowerPriority) {
  const auto beside = [](const std::function<void(kube::Pod&)>& change, int64_t priority) {
    kube::Pod resident = Sharing(16, "resident").Read();
    change(resident);
    const EvictionAdvice advice = AdviceOn(TestNode().Run(resident), Sharing(1), priority);
    EXPECT_TRUE(advice.proven);
    return Names(advice);
  };
  EXPECT_THAT(beside([](kube::Pod& pod) { pod.priority = kHigh - 1; }, kHigh), ElementsAre("resident"));
  EXPECT_THAT(beside([](kube::Pod& pod) { pod.priority = kHigh; }, kHigh), IsEmpty());
  EXPECT_THAT(beside([](kube::Pod& pod) { pod.static_uid = "hash"; }, kHigh), IsEmpty());
  EXPECT_THAT(beside([](kube::Pod& pod) { pod.of_daemon_set = true; }, kHigh), IsEmpty());
  EXPECT_THAT(beside([](kube::Pod& pod) { pod.terminating = true; }, kHigh), IsEmpty());
  EXPECT_THAT(beside([](kube::Pod& pod) { pod.priority = kube::kCriticalPriority; }, kube::kCriticalPriority + 1000),
              IsEmpty());
}

TEST(AdviseEviction, SparesAPodThatOnlyTheKubeletKnows) {
  snapshot::Snapshot node = TestNode().FreeCpus({0, 0}).Description();
  node.pods.clear();
  const FitAnswer answer = AnswerOn(node, TestPod(Guaranteed(1)).Manifest(), {.evict = true, .priority = kHigh});
  EXPECT_THAT(Names(answer.eviction.value()), IsEmpty());
  EXPECT_THAT(answer.eviction->notes, ElementsAre(HasSubstr("a priority of 100 or more")));
}

TEST(AdviseEviction, IsGivenOnRequestAndNeedsThePriorityOfANamedClass) {
  const TestNode node = TestNode().Run(Sharing(16, "resident"));
  EXPECT_FALSE(AnswerOn(node, Sharing(1).Manifest()).eviction);
  EXPECT_FALSE(AnswerOn(node, TestPod().Manifest(), {.evict = true}).eviction);
  EXPECT_EQ(AnswerOn(node, Sharing(1).Spec("priority: 7").Manifest(), {.evict = true}).eviction.value().priority, 7);
  const TestPod classed = Sharing(1).Spec("priorityClassName: high");
  EXPECT_THAT(FailureOf([&] { AnswerOn(node, classed.Manifest(), {.evict = true}); }), HasSubstr("--priority"));
  EXPECT_THAT(Names(AdviceOn(node, classed)), ElementsAre("resident"));
}

// Half of the pods are rich in CPU and half in memory, and no two are alike, so that few sets can be ruled out.
TEST(AdviseEviction, ASearchThatIsCutShortGivesAWorkingSetAndDoesNotCallItSmallest) {
  TestNode node("none", "", {.cores = 32, .memory = 32 * kGi});
  for (int i = 0; i < 60; ++i) {
    const int cpu = (i % 2 == 0 ? 1900 : 100) + i;
    const int memory = (i % 2 == 0 ? 100 : 1900) + i;
    node.Run(TestPod(Requests(fmt::format("cpu: {}m, memory: {}Mi", cpu, memory))).Named(fmt::format("p{}", i)));
  }
  const TestPod pod(Requests("cpu: 30, memory: 30Gi"));
  const EvictionAdvice advice = AdviceOn(node, pod);
  EXPECT_FALSE(advice.proven);
  snapshot::Snapshot after = node.Description();
  for (const Victim& victim : advice.victims) std::erase(after.pods, victim.pod);
  EXPECT_TRUE(FitOn(after, pod).fits());
}

TEST(AddBudgets, ReadsEachNamespaceOnceAndNotesWhatIsExceededOrUnknown) {
  const TestNode node = TestNode()
                            .Run(Sharing(4, "db-0").Metadata("labels: {app: db}"))
                            .Run(Sharing(4, "db-1").Metadata("labels: {app: db}"))
                            .Run(Sharing(4, "web").Metadata("labels: {app: web}"))
                            .Run(Sharing(4, "hidden").Metadata("namespace: secret"));
  EvictionAdvice advice = AdviceOn(node, Sharing(16));
  ASSERT_THAT(Names(advice), ElementsAre("db-0", "db-1", "web", "hidden"));
  std::vector<std::string> asked;
  AddBudgets(
      [&](const std::string& name_space) {
        asked.push_back(name_space);
        if (name_space == "secret") throw std::runtime_error("forbidden");
        return std::vector<kube::Budget>{{"quorum", {{.key = "app", .values = {"db"}}}, 1}, {"everyone", {}, 3}};
      },
      advice);
  EXPECT_THAT(asked, ElementsAre("default", "secret"));
  const auto named = [](const char* name) { return testing::Field(&kube::Budget::name, name); };
  EXPECT_THAT(advice.victims[0].budgets.value(), ElementsAre(named("quorum"), named("everyone")));
  EXPECT_THAT(advice.victims[2].budgets.value(), ElementsAre(named("everyone")));
  EXPECT_FALSE(advice.victims[3].budgets);
  EXPECT_THAT(advice.notes, ElementsAre(HasSubstr("default/quorum allows 1 disruptions now, and this takes 2"),
                                        HasSubstr("of secret are unknown: forbidden")));
}

}  // namespace
}  // namespace estimator
