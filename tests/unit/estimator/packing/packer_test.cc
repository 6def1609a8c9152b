// Plans of so many unlike nodes that the packer passes over whole blocks of them.
#include "estimator/packing/estimate.h"
#include "tests/unit/support/nodes.h"

namespace estimator {
namespace {

Estimate OnEightCpus(const std::string& pods) {
  return EstimateNodes({.spec = TestNode("none", "", {.sockets = 1, .cores = 8}).spec}, ReadWorkloads(pods));
}

TEST(Packer, EachOfManySeekersJoinsTheOnePodThatItSeeks) {
  std::string pods;
  for (int i = 0; i < 150; ++i) {
    const std::string term =
        fmt::format("{{topologyKey: {}, labelSelector: {{matchLabels: {{pair: p{}}}}}}}", kube::kHostnameLabel, i);
    pods += TestPod(Requests("cpu: 5"))
                .Named(fmt::format("db-{}", i))
                .Metadata(fmt::format("labels: {{pair: p{}}}", i))
                .Manifest();
    pods += TestPod(Requests("cpu: 1"))
                .Named(fmt::format("web-{}", i))
                .Spec("affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [" + term + "]}}")
                .Manifest();
  }
  const Estimate estimate = OnEightCpus(pods);
  ASSERT_EQ(std::tuple(estimate.nodes, estimate.placed), std::tuple(150, 300));
  for (const PlannedNodes& node : estimate.plan) {
    ASSERT_EQ(node.pods.size(), 2);
    const auto name = [&](size_t i) { return estimate.items[node.pods[i].item].workload.pod->name; };
    EXPECT_EQ("web" + name(0).substr(2), name(1));
  }
}

TEST(Packer, RunsOfLikePodsLeaveNoEarlierGapUnused) {
  std::string pods;
  for (const auto& [cpu, count] : {std::pair(5, 100), std::pair(2, 100), std::pair(1, 108)}) {
    for (int i = 0; i < count; ++i)
      pods += TestPod(Requests(fmt::format("cpu: {}", cpu))).Named(fmt::format("size-{}-{}", cpu, i)).Manifest();
  }
  const Estimate estimate = OnEightCpus(pods);
  EXPECT_EQ(std::tuple(estimate.nodes, estimate.placed), std::tuple(101, 308));
}

}  // namespace
}  // namespace estimator
