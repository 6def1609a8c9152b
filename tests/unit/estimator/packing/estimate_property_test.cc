// What must hold of every estimate, on seeded random nodes and workloads.
#include <numeric>
#include <random>

#include "estimator/packing/estimate_json.h"
#include "estimator/templates/template_json.h"
#include "tests/unit/support/dice.h"
#include "tests/unit/support/nodes.h"

namespace estimator {
namespace {

NodeTemplate RandomNode(Dice& dice) {
  MachineShape shape{.sockets = dice.Of({1U, 2U, 2U, 2U}),
                     .numa_per_socket = dice.Of({1U, 1U, 1U, 2U}),
                     .threads = dice.From(1, 2),
                     .memory = dice.Of({10, 16}) * kGi,
                     .hugepages = {{kGi, 2}},
                     .numa_without_cpus = dice.OneIn(10) ? 1U : 0U};
  shape.cores = dice.Of({6U, 8U}) / shape.threads;
  std::string config = dice.OneIn(2) ? "reservedSystemCPUs: '0', " : "kubeReserved: {cpu: 1500m, memory: 1Gi}, ";
  for (const char* option : {kPodScope, kStaticMemory}) config += dice.OneIn(2) ? std::string(option) + ", " : "";
  config += dice.Of({"", "", "", "maxPods: 4", "cpuManagerPolicyOptions: {full-pcpus-only: 'true'}",
                     "cpuManagerPolicyOptions: {distribute-cpus-across-numa: 'true'}"});
  TestNode node(dice.Of({"none", "best-effort", "restricted", "restricted", kSingleNuma, kSingleNuma}), config, shape);
  node.spec.config.static_cpus = !dice.OneIn(8);
  const unsigned numa_nodes = shape.sockets * shape.numa_per_socket;
  for (unsigned id = 0; id < numa_nodes; ++id)
    node.Devices(kGpu, static_cast<int>(dice.From(id == 0 ? 1 : 0, 3)), {topology::NumaId{id}});
  node.Devices(kNic, 2, dice.Of<topology::NumaSet>({{}, {0_numa}, {0_numa, topology::NumaId{numa_nodes - 1}}}));
  if (dice.OneIn(4)) node.Devices(kNic, 1, {});
  NodeTemplate made{.spec = node.spec};
  if (dice.OneIn(3)) made.pods = {AsResident(TestPod(Guaranteed(dice.Of({"2", "300m"}))).Read(), "resident")};
  return made;
}

std::string RandomResources(Dice& dice, bool guaranteed, unsigned most_cpus) {
  std::string cpu = std::to_string(dice.From(1, most_cpus));
  if (dice.OneIn(6)) cpu += ".5";
  const std::string memory = dice.Of({"1Gi", "1Gi", "2Gi", "3Gi", "5Gi", most_cpus > 6 ? "17Gi" : "512Mi"});
  const std::string more =
      dice.Of({"", "", "", "", "", "example.com/gpu: 1", "example.com/gpu: 2", "example.com/nic: 1",
               "hugepages-1Gi: 1Gi", "example.com/gpu: 1, hugepages-1Gi: 2Gi"});
  return guaranteed ? Guaranteed(cpu, memory, more)
                    : Requests("cpu: " + cpu + ", memory: " + memory) + ", " + Limits(more);
}

std::string RandomAffinity(Dice& dice, bool only_exclusion) {
  const char* kind = only_exclusion || dice.OneIn(2) ? "podAntiAffinity" : "podAffinity";
  const std::string term = fmt::format(
      "{{topologyKey: kubernetes.io/hostname, labelSelector: {{matchLabels: {{app: a{}}}}}}}", dice.From(1, 4));
  if (only_exclusion || dice.OneIn(2))
    return fmt::format("affinity: {{{}: {{requiredDuringSchedulingIgnoredDuringExecution: [{}]}}}}", kind, term);
  return fmt::format(
      "affinity: {{{}: {{preferredDuringSchedulingIgnoredDuringExecution: [{{weight: 1, podAffinityTerm: {}}}]}}}}",
      kind, term);
}

TestPod RandomPod(Dice& dice, bool only_exclusion) {
  const bool guaranteed = !dice.OneIn(5);
  const std::string resources = RandomResources(dice, guaranteed, dice.OneIn(8) ? 10 : 6);
  TestPod pod(resources, dice.OneIn(15) ? "ports: [{hostPort: 80}]" : "");
  if (dice.OneIn(5)) pod.Init(RandomResources(dice, guaranteed, 6));
  if (dice.OneIn(5)) pod.Sidecar(RandomResources(dice, guaranteed, 2));
  if (dice.OneIn(12)) pod.Init(RandomResources(dice, guaranteed, 3));
  if (dice.OneIn(5)) pod.App(RandomResources(dice, guaranteed, 3));
  if (dice.OneIn(6)) pod.Spec(RandomAffinity(dice, only_exclusion));
  return pod.Metadata(fmt::format("labels: {{app: a{}}}", dice.From(1, 4)));
}

struct Question {
  NodeTemplate node;
  std::string manifests;

  Estimate ContainerRequest() const { return EstimateNodes(node, ReadWorkloads(manifests)); }
  std::string Text() const { return ToJson(node).Dump() + "\n" + manifests; }
};

// With `only_exclusion`, whether a node takes a pod does not depend on other nodes or on preferences.
Question RandomQuestion(unsigned seed, unsigned pods, unsigned most_replicas, bool only_exclusion) {
  Dice dice(seed);
  Question question{RandomNode(dice)};
  while (pods > 0) {
    const unsigned replicas = dice.From(1, std::min(pods, most_replicas));
    TestPod pod = RandomPod(dice, only_exclusion);
    question.manifests += pod.Named(fmt::format("w{}", pods)).Deployment(replicas);
    pods -= replicas;
    if (pods == 0 || !dice.OneIn(8)) continue;
    question.manifests += pod.Named(fmt::format("twin{}", pods--)).Manifest();
  }
  for (int i = 0; i < 2 && dice.OneIn(4); ++i) {
    question.manifests += fmt::format(
        "---\n{{kind: DaemonSet, metadata: {{name: d{}}}, spec: {{template: {{spec: {{containers: [{{name: a, "
        "resources: {{{}}}}}]}}}}}}}}\n",
        i, Guaranteed(dice.Of({"1", "100m"}), "256Mi"));
  }
  return question;
}

Question LargeQuestion(unsigned seed) { return RandomQuestion(seed, 20 + (seed % 100), 1 + (seed % 25), false); }

// The node with one more pod, by way of Judge alone. Nothing if the pod does not fit.
std::optional<NodeState> With(const NodeModel& model, const NodeState& state, const kube::Pod& pod) {
  const Demand demand = DemandOf(model, pod);
  Effort effort(kEffortForOnePod);
  Verdict verdict = Judge(model, state, demand, effort);
  if (!verdict.fits()) return std::nullopt;
  NodeState next = state;
  Commit(demand, verdict, next);
  return next;
}

NodeState NewNode(const Estimate& estimate) {
  NodeState state = estimate.model->state;
  for (const Item& item : estimate.daemon_sets) state = With(*estimate.model, state, *item.workload.pod).value();
  return state;
}

std::vector<const kube::Pod*> PodsOn(const Estimate& estimate, const PlannedNodes& nodes) {
  std::vector<const kube::Pod*> pods;
  for (const Placement& some : nodes.pods)
    pods.insert(pods.end(), static_cast<size_t>(some.count), estimate.items[some.item].workload.pod.get());
  return pods;
}

// Tries every order of every subset of the plan's pods on one node, and then every partition into such subsets.
class BruteForce {
 public:
  explicit BruteForce(const Estimate& estimate) : model_(*estimate.model) {
    for (const PlannedNodes& nodes : estimate.plan) {
      for (const kube::Pod* pod : PodsOn(estimate, nodes))
        pods_.insert(pods_.end(), static_cast<size_t>(nodes.count), pod);
    }
    fits_.resize(size_t{1} << pods_.size());
    Extend(0, NewNode(estimate));
  }

  int64_t FewestNodes() const {
    std::vector<int64_t> fewest(fits_.size(), INT32_MAX);
    fewest[0] = 0;
    for (size_t set = 1; set < fewest.size(); ++set) {
      for (size_t part = set; part != 0; part = (part - 1) & set) {
        if (fits_[part]) fewest[set] = std::min(fewest[set], fewest[set ^ part] + 1);
      }
    }
    return fewest.back();
  }

 private:
  void Extend(size_t set, const NodeState& state) {
    fits_[set] = true;
    for (size_t i = 0; i < pods_.size(); ++i) {
      const size_t bit = size_t{1} << i;
      if ((set & bit) != 0) continue;
      if (const auto next = With(model_, state, *pods_[i])) Extend(set | bit, *next);
    }
  }

  const NodeModel& model_;
  std::vector<const kube::Pod*> pods_;
  std::vector<bool> fits_;  // By subset.
};

void ExpectSaneUse(const std::vector<Use>& uses) {
  for (const Use& use : uses) {
    EXPECT_GE(std::min(use.used, use.stranded), 0) << use.resource;
    EXPECT_LE(use.used + use.stranded, use.allocatable) << use.resource;
  }
}

TEST(EstimateProperty, EveryPodIsAccountedForOnNoFewerNodesThanTheBound) {
  for (unsigned seed = 0; seed < 300 && !HasFailure(); ++seed) {
    const Question question = LargeQuestion(seed);
    SCOPED_TRACE(question.Text());
    const Estimate estimate = question.ContainerRequest();
    std::map<const kube::Pod*, int64_t> pods;
    int64_t nodes = 0;
    for (const PlannedNodes& group : estimate.plan) {
      EXPECT_EQ(group.first, nodes + 1);
      EXPECT_GT(group.count * std::ssize(group.pods), 0);
      nodes += group.count;
      for (const kube::Pod* pod : PodsOn(estimate, group)) pods[pod] += group.count;
      ExpectSaneUse(group.usage.node);
      std::ranges::for_each(group.usage.numa, ExpectSaneUse);
    }
    for (const Unplaced& one : estimate.unplaced) {
      pods[one.workload.pod.get()] += one.count;
      EXPECT_NE(one.reason, "");
    }
    for (const Item& item : estimate.items) EXPECT_EQ(pods[item.workload.pod.get()], item.workload.wanted);
    EXPECT_EQ(estimate.nodes, nodes);
    EXPECT_LE(estimate.bound.nodes, estimate.nodes_without_preferences.value_or(nodes));
  }
}

TEST(EstimateProperty, TheInputsOrderDoesNotMatter) {
  for (unsigned seed = 1000; seed < 1150 && !HasFailure(); ++seed) {
    const Question question = LargeQuestion(seed);
    Input input = ReadWorkloads(question.manifests);
    const std::string answer = ToJson(EstimateNodes(question.node, input), {}).Dump();
    std::ranges::reverse(input.workloads);
    EXPECT_EQ(ToJson(EstimateNodes(question.node, input), {}).Dump(), answer) << question.Text();
    std::ranges::shuffle(input.workloads, std::mt19937(seed));
    EXPECT_EQ(ToJson(EstimateNodes(question.node, input), {}).Dump(), answer) << question.Text();
  }
}

TEST(EstimateProperty, EveryNodeOfAPlanAdmitsItsPodsInOrder) {
  int64_t admitted = 0;
  for (unsigned seed = 2000; seed < 2300; ++seed) {
    const Question question = LargeQuestion(seed);
    const Estimate estimate = question.ContainerRequest();
    for (const PlannedNodes& nodes : estimate.plan) {
      NodeState state = NewNode(estimate);
      for (const kube::Pod* pod : PodsOn(estimate, nodes)) {
        const std::optional<NodeState> next = With(*estimate.model, state, *pod);
        ASSERT_TRUE(next) << pod->name << " on node " << nodes.first << " of " << question.Text();
        state = next.value();
        ++admitted;
      }
    }
  }
  EXPECT_GT(admitted, 5000);
}

TEST(EstimateProperty, TheQuickTestOfRoomNeverRefusesAPodThatIsAdmitted) {
  int64_t admitted = 0;
  int64_t ruled_out = 0;
  for (unsigned seed = 3000; seed < 3500; ++seed) {
    const Question question = RandomQuestion(seed, 16, 1, true);
    const auto model = MakeModel(Imagine(question.node));
    const std::vector<Item> items = ItemsOf(ReadWorkloads(question.manifests).workloads);
    Dice dice(seed);
    NodeState state = model->state;
    for (std::vector<NodeState> successors;; successors.clear()) {
      const ResourceVector room = ResourceVector::FreeOn(*model, state);
      ResourceVector ceiling;
      ceiling.RaiseTo(room);
      for (const Item& item : items) {
        const ResourceVector needed = FittingOf(*model, item.workload.pod).needed;
        ruled_out += room.Covers(needed) ? 0 : 1;
        std::optional<NodeState> next = With(*model, state, *item.workload.pod);
        if (!next) continue;
        ASSERT_TRUE(room.Covers(needed) && ceiling.Covers(needed)) << item.workload.Title() << question.Text();
        successors.push_back(std::move(*next));
        ++admitted;
      }
      if (successors.empty()) break;
      state = successors[dice.From(1, static_cast<unsigned>(successors.size())) - 1];
    }
  }
  EXPECT_GT(std::min(admitted, ruled_out), 5000);
}

TEST(EstimateProperty, TheOptimumLiesBetweenTheBoundAndTheCountAndTheCountIsNearIt) {
  std::vector<double> distances;
  double percents = 0;
  double optima = 0;
  double tight_bounds = 0;
  for (unsigned seed = 4000; distances.size() < 1000; ++seed) {
    const Question question = RandomQuestion(seed, 6 + (seed % 2), 2, true);
    const Estimate estimate = question.ContainerRequest();
    for (const Unplaced& one : estimate.unplaced)
      ASSERT_FALSE(With(*estimate.model, NewNode(estimate), *one.workload.pod)) << question.Text();
    if (estimate.placed < 4) continue;
    const int64_t optimum = BruteForce(estimate).FewestNodes();
    ASSERT_LE(estimate.bound.nodes, optimum) << estimate.bound.reason << question.Text();
    ASSERT_LE(optimum, estimate.nodes) << question.Text();
    distances.push_back(static_cast<double>(estimate.nodes - optimum));
    percents += 100 * distances.back() / static_cast<double>(optimum);
    optima += static_cast<double>(optimum);
    tight_bounds += estimate.bound.nodes == optimum ? 1 : 0;
  }
  const auto inputs = static_cast<double>(distances.size());
  const double mean = std::reduce(distances.begin(), distances.end()) / inputs;
  fmt::print(
      "{} inputs of 4 to 7 pods, with a mean optimum of {:.2f} nodes: the count is {:.3f} nodes or {:.2f}% above it on "
      "average and {} at worst, and equals it in {:.1f}%. The bound equals it in {:.1f}%.\n",
      inputs, optima / inputs, mean, percents / inputs, std::ranges::max(distances),
      100 * static_cast<double>(std::ranges::count(distances, 0.0)) / inputs, 100 * tight_bounds / inputs);
  EXPECT_LT(mean, 0.12);
}

}  // namespace
}  // namespace estimator
