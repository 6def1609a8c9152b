// What must hold for hundreds of workloads with affinity, anti-affinity, spread, ports and devices.
#include <numeric>

#include "estimator/packing/estimate.h"
#include "tests/unit/support/apps.h"
#include "tests/unit/support/dice.h"
#include "tests/unit/support/replay.h"

namespace estimator {
namespace {

NodeTemplate LargeNode() {
  TestNode node(kSingleNuma, "reservedSystemCPUs: '0'", {.cores = 32, .memory = 128 * kGi});
  return {.spec = node.Devices(kGpu, 2, Ids("0")).Devices(kGpu, 2, Ids("1")).spec};
}

// Makes workloads by putting their replicas on so many nodes at random, until those are full. So that many nodes do.
class KnownPacking {
 public:
  KnownPacking(unsigned seed, size_t nodes)
      : seed_(seed), dice_(seed), model_(MakeModel(Imagine(LargeNode()))), states_(nodes, model_->state) {
    for (int failures = 0; failures < 30 && Fullness() < 0.95;) failures = AddWorkload() ? 0 : failures + 1;
  }

  const std::vector<Workload>& workloads() const { return workloads_; }

  // Of the resource of which the most is taken.
  double Fullness() const {
    double most = 0;
    for (size_t i = 0; i < model_->resources.size(); ++i) {
      if (model_->resources[i].name != kube::kCpu && model_->resources[i].name != kube::kMemory) continue;
      double taken = 0;
      for (const NodeState& state : states_) taken += static_cast<double>(state.requested[i]);
      most = std::max(most, taken / static_cast<double>(model_->resources[i].allocatable * std::ssize(states_)));
    }
    return most;
  }

 private:
  std::string RandomSize() {
    const bool is_pinned = dice_.OneIn(3);
    const unsigned millicores = is_pinned ? 1000 * dice_.Of({1U, 2U, 2U, 4U, 4U, 6U, 8U, 12U})
                                          : dice_.Of({100U, 250U, 500U, 500U, 1000U, 1500U, 3000U});
    const std::string cpu = fmt::format("{}m", millicores);
    const std::string memory = fmt::format("{}Mi", millicores * dice_.From(1, 7));
    if (is_pinned)
      return Guaranteed(cpu, memory, dice_.OneIn(6) ? dice_.Of({"example.com/gpu: 1", "example.com/gpu: 2"}) : "");
    return Requests("cpu: " + cpu + ", memory: " + memory);
  }

  bool AddWorkload() {
    const std::string name = fmt::format("w{}-{}", seed_, workloads_.size());
    std::vector<size_t> nodes(states_.size());
    std::iota(nodes.begin(), nodes.end(), 0);
    std::vector<std::string> affinity;
    std::string spread;
    unsigned on_each = 2;
    if (!workloads_.empty() && dice_.OneIn(6)) {
      const size_t target = dice_.From(1, static_cast<unsigned>(workloads_.size())) - 1;
      affinity.push_back("podAffinity: {" + Must(PodTermOn("app: " + workloads_[target].pod->name)) + "}");
      nodes = homes_[target];
    }
    if (dice_.OneIn(4)) {
      affinity.push_back("podAntiAffinity: {" + Must(PodTermOn("app: " + name)) + "}");
    } else if (dice_.OneIn(6)) {
      on_each = dice_.From(1, 2);
      spread = Spread(SpreadOver(kube::kHostnameLabel, name, static_cast<int>(on_each)));
    } else if (!workloads_.empty() && dice_.OneIn(12)) {
      affinity.push_back("podAntiAffinity: {" + Must(PodTermOn("app: " + workloads_.back().pod->name)) + "}");
    }
    const std::string port = fmt::format("ports: [{{hostPort: {}}}]", 1000 + (10 * seed_) + dice_.From(0, 4));
    TestPod pod(RandomSize(), dice_.OneIn(20) ? port : "");
    pod.Named(name)
        .Metadata("labels: {app: " + name + "}")
        .Spec(fmt::format("affinity: {{{}}}", fmt::join(affinity, ", ")))
        .Spec(spread);
    return Place(ReadWorkloads(pod.Deployment(0)).workloads.front(), nodes, on_each);
  }

  bool Place(Workload workload, std::vector<size_t> nodes, unsigned on_each) {
    const int64_t replicas = dice_.Of({1, 1, 2, 2, 3, 3, 3, 3, 5, 6, 10, 20});
    const Demand demand = DemandOf(*model_, *workload.pod);
    std::vector<size_t> home;
    for (; !nodes.empty() && workload.wanted < replicas; nodes.pop_back()) {
      std::swap(nodes.back(), nodes[dice_.From(1, static_cast<unsigned>(nodes.size())) - 1]);
      Placer placer(*model_, states_[nodes.back()], demand);
      const int64_t before = workload.wanted;
      const int64_t most = std::min<int64_t>(replicas, before + dice_.From(1, on_each));
      for (Effort effort(kEffortForOnePod); workload.wanted < most && placer.Place(effort);) ++workload.wanted;
      if (workload.wanted > before) home.push_back(nodes.back());
    }
    if (home.empty()) return false;
    homes_.push_back(std::move(home));
    workloads_.push_back(std::move(workload));
    return true;
  }

  unsigned seed_;
  Dice dice_;
  std::shared_ptr<const NodeModel> model_;
  std::vector<NodeState> states_;
  std::vector<Workload> workloads_;
  std::vector<std::vector<size_t>> homes_;  // By workload.
};

size_t NodesOfSeed(unsigned seed) { return 50 + (seed % 41); }

TEST(RealMix, EveryPlanCanBeCarriedOutAndIsNearTheKnownPacking) {
  constexpr unsigned kInputs = 20;
  std::vector<double> percents;
  double fullness = 0;
  std::vector<size_t> sizes;
  for (unsigned seed = 0; seed < kInputs; ++seed) {
    const KnownPacking known(seed, NodesOfSeed(seed));
    const Estimate estimate = EstimateNodes(LargeNode(), {.workloads = known.workloads()});
    EXPECT_EQ(estimate.UnplacedPods(), 0) << "seed " << seed << ": " << estimate.unplaced.front().reason;
    Replay replay(estimate.items);
    replay.AddNodes(estimate);
    ASSERT_EQ(replay.Run(), "") << "seed " << seed;
    ASSERT_EQ(replay.bound(), estimate.placed);
    percents.push_back((100.0 * static_cast<double>(estimate.nodes) / static_cast<double>(NodesOfSeed(seed))) - 100);
    fullness += known.Fullness();
    sizes.push_back(known.workloads().size());
  }
  const double mean = std::reduce(percents.begin(), percents.end()) / kInputs;
  fmt::print(
      "{} inputs of {} to {} workloads, which fill their nodes to {:.1f}%: the count is {:+.1f}% from the known "
      "packing's on average, and {:+.1f}% at worst.\n",
      kInputs, std::ranges::min(sizes), std::ranges::max(sizes), 100 * fullness / kInputs, mean,
      std::ranges::max(percents));
  EXPECT_GE(std::ranges::min(sizes), 200);
  EXPECT_LE(mean, 5);
}

TEST(RealMix, TwoInputsTogetherNeverNeedMoreThanApart) {
  std::vector<Workload> last;
  int64_t nodes_of_last = 0;
  for (unsigned seed = 100; seed < 121; ++seed) {
    const std::vector<Workload> next = KnownPacking(seed, NodesOfSeed(seed)).workloads();
    const int64_t nodes = EstimateNodes(LargeNode(), {.workloads = next}).nodes;
    last.insert(last.end(), next.begin(), next.end());
    const Estimate together = EstimateNodes(LargeNode(), {.workloads = last});
    EXPECT_LE(together.nodes, nodes_of_last + nodes) << "seed " << seed;
    EXPECT_EQ(together.UnplacedPods(), 0) << "seed " << seed;
    last = next;
    nodes_of_last = nodes;
  }
}

}  // namespace
}  // namespace estimator
