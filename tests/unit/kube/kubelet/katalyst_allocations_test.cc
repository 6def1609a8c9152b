#include "kube/kubelet/katalyst_allocations.h"

#include <cmath>

#include "kube/kubelet/wire/pod_resources.pb.h"
#include "kube/kubelet/wire/pod_resources_wire.h"
#include "tests/unit/support/nodes.h"

namespace kube {
namespace {

using testing::IsEmpty;

Pods BoundAt(const char* level) {
  Pod pod = TestPod(Guaranteed(2, "1Gi")).Named("db").Read();
  pod.uid = "uid";
  pod.qos_level = level;
  pod.numa_binding = pod.acknowledged = true;
  return {std::make_shared<const Pod>(std::move(pod))};
}

KatalystList Listing(const AmountsByNuma& amounts) { return {{{"default", "db"}, amounts}}; }

TEST(KatalystAllocations, ADedicatedPodHasWhatIsListedAndOneInAPoolItsRequests) {
  const AmountsByNuma whole_node = {{1_numa, Amounts("cpu: 8, memory: 16Gi")}};
  EXPECT_EQ(AllocationsOf(BoundAt("dedicated_cores"), Listing(whole_node), {}).at("uid"), whole_node);
  EXPECT_EQ(AllocationsOf(BoundAt("shared_cores"), Listing(whole_node), {}).at("uid"),
            (AmountsByNuma{{1_numa, Amounts("cpu: 2, memory: 1Gi")}}));
  EXPECT_THAT(AllocationsOf(BoundAt("reclaimed_cores"), Listing(whole_node), {}), IsEmpty());
}

TEST(KatalystAllocations, WhatTheAllocatorLeavesOutStandsUntilThePodHasGone) {
  const Pods pods = BoundAt("dedicated_cores");
  const KatalystAllocations before = {{"uid", {{1_numa, Amounts("cpu: 2, memory: 1Gi")}}}};
  EXPECT_EQ(AllocationsOf(pods, {}, before), before);
  EXPECT_EQ(AllocationsOf(pods, Listing({}), before), before);
  EXPECT_EQ(AllocationsOf(pods, Listing({{0_numa, Amounts("cpu: 4")}}), before).at("uid"),
            (AmountsByNuma{{0_numa, Amounts("cpu: 4")}, {1_numa, Amounts("memory: 1Gi")}}));
  EXPECT_THAT(AllocationsOf({}, Listing({{0_numa, Amounts("cpu: 4")}}), before), IsEmpty());
}

TEST(KatalystList, RefusesAnAmountThatCannotBe) {
  for (const double value : {-1.0, 1e300, std::nan("")}) {
    wire::ListReply reply;
    wire::KatalystResource& resource = *reply.add_pods()->add_containers()->add_katalyst_resources();
    resource.set_name("cpu");
    resource.add_allocated()->set_value(value);
    EXPECT_THROW(ParseKatalystList(reply.SerializeAsString()), Error) << value;
  }
}

}  // namespace
}  // namespace kube
