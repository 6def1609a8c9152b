#include "cli/text/tree.h"

#include "tests/unit/support/hostile_text.h"
#include "tests/unit/support/values.h"

namespace cli {
namespace {

using testing::StartsWith;

TEST(RenderTree, ShowsZonesInNumericOrderWithRoundedSizesAndHolders) {
  cnr::Report report{.resources = {Amounts("cpu: 16"), Amounts("cpu: 15")}};
  cnr::Zones& nodes = report.zones[{"Socket", "0"}].children;
  nodes[{"Numa", "10"}].resources = {Amounts("cpu: 8"), Amounts("")};
  nodes[{"Numa", "2"}] = {
      .resources = {Amounts("cpu: 8, memory: 15917356Ki, hugepages-2Mi: 0"), Amounts("cpu: 7, memory: 15917356Ki")},
      .attributes = {{"cpu_lists", "0-7"}},
      .allocations = {{"shop/web/uid", Amounts("cpu: 2")}}};
  EXPECT_THAT(RenderTree(report, {.node_name = "worker"}), StartsWith(R"(worker  cpu 15/16
└─ Socket 0
   ├─ Numa 2  cpu 7/8, memory 15.2Gi  (CPUs 0-7)
   │    shop/web holds cpu 2
   │    free to pin: cpu 5, memory 15.2Gi
   └─ Numa 10  cpu ?/8
)"));
}

TEST(RenderTree, EscapesOtherPeoplesText) {
  cnr::Report report{.properties = {{kHostile, {.values = {kHostile}}}},
                     .taints = {{{kHostile, kHostile, kHostile}, kHostile}},
                     .topology_policy = kHostile,
                     .conditions = {{kHostile, {kHostile, kHostile, kHostile}}}};
  const kube::ResourceList amounts = {{kHostile, kube::Quantity::Count(1)}};
  report.zones[{kHostile, kHostile}] = {
      .resources = {amounts, amounts}, .attributes = {{kHostile, kHostile}}, .allocations = {{kHostile, amounts}}};
  EXPECT_THAT(RenderTree(report, {.node_name = kHostile}), IsEscaped());
}

}  // namespace
}  // namespace cli
