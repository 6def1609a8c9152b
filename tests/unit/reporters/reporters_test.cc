#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "base/error.h"
#include "cnr/report_json.h"
#include "reporters/composer.h"
#include "tests/unit/support/values.h"

namespace reporters {
namespace {

using kube::Quantity;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using topology::DeviceKind;

// The path of each zone, such as "Socket0/Numa1".
std::vector<std::string> Paths(const cnr::Zones& zones, const std::string& above = "") {
  std::vector<std::string> paths;
  for (const auto& [id, zone] : zones) {
    const std::string path = above + id.type + id.name;
    paths.push_back(path);
    for (const std::string& child : Paths(zone.children, path + "/")) paths.push_back(child);
  }
  return paths;
}

kube::Holder Holder(const std::string& name, kube::Holding holding) {
  kube::Holder holder{.pod = {"ns", name}, .uid = "uid"};
  holder.containers["app"] = std::move(holding);
  return holder;
}

// Two sockets, each with a NUMA node of 8 CPUs and 16 GiB, and a kubelet that withholds nothing.
class ReportersTest : public testing::Test {
 protected:
  const cnr::Report& Compose() {
    snapshot_.machine = machine_;
    return report_ = composer_.Compose(snapshot_);
  }

  const cnr::Zone& Numa(int socket, int id) const {
    return report_.zones.at({"Socket", std::to_string(socket)}).children.at({"Numa", std::to_string(id)});
  }

  const kube::ResourceList& Capacity(int id) const { return Numa(id, id).resources.capacity.value(); }
  const kube::ResourceList& Allocatable(int id) const { return Numa(id, id).resources.allocatable.value(); }

  void Configure(std::string_view yaml) {
    kube::KubeletConfig config = kube::ReadKubeletConfig(Yaml(yaml).View());
    config.confirmed = config.reservations_confirmed = true;
    snapshot_.kubelet_config = config;
  }

  void StaticCpus(std::string_view allocatable) {
    state_->static_cpus = true;
    state_->allocatable_cpus = Ids(allocatable);
  }

  void StaticMemory(int64_t used_on_0, int64_t used_on_1) {
    state_->static_memory = true;
    state_->memory[0_numa].pools["memory"] = {15 * kGi, used_on_0};
    state_->memory[1_numa].pools["memory"] = {16 * kGi, used_on_1};
  }

  std::shared_ptr<topology::Machine> machine_ = std::make_shared<topology::Machine>(
      topology::Machine{.sockets = {{0_socket, Ids("0-7")}, {1_socket, Ids("8-15")}},
                        .numa_nodes = {{0_numa, Ids("0-7"), 16 * kGi}, {1_numa, Ids("8-15"), 16 * kGi}}});
  std::shared_ptr<kube::KubeletState> state_ = std::make_shared<kube::KubeletState>();
  snapshot::Snapshot snapshot_{.kubelet_presence = snapshot::KubeletPresence::kPresent,
                               .kubelet = state_,
                               .kubelet_config = kube::KubeletConfig()};
  Composer composer_{{BuiltIn().begin(), BuiltIn().end()}};
  cnr::Report report_;
};

TEST_F(ReportersTest, PlacesCachesAndDevicesInTheTree) {
  machine_->l3_groups = {{0_cache, Ids("0-7")}, {1_cache, Ids("8-15")}};
  machine_->devices = {{DeviceKind::kNic, "0000:01:00.0", "eth0", 1_numa},
                       {DeviceKind::kGpu, "0000:02:00.0", "-a", 0_numa},
                       {DeviceKind::kStorage, "0000:03:00.0", "nvme0", 1_numa},
                       {DeviceKind::kGpu, "0000:04:00.0", "-nowhere"}};
  EXPECT_THAT(Paths(Compose().zones),
              ElementsAre("GPU-nowhere", "Socket0", "Socket0/Numa0", "Socket0/Numa0/GPU-a",
                          "Socket0/Numa0/L3CacheGroup0", "Socket1", "Socket1/NICeth0", "Socket1/Numa1",
                          "Socket1/Numa1/L3CacheGroup1", "Socket1/Numa1/Storagenvme0"));
}

TEST_F(ReportersTest, WithoutAKubeletOnlyHugepagesAreSetAside) {
  snapshot_ = {};
  machine_->numa_nodes[0].hugepages = {{2 * kMi, 0}, {kGi, 4}};
  Compose();
  EXPECT_EQ(Capacity(0), Amounts("cpu: 8, memory: 16Gi, hugepages-2Mi: 0, hugepages-1Gi: 4Gi"));
  EXPECT_EQ(Allocatable(0), Amounts("cpu: 8, memory: 12Gi, hugepages-2Mi: 0, hugepages-1Gi: 4Gi"));
  EXPECT_EQ(report_.conditions.at("SourcesHealthy").status, "True");
}

TEST_F(ReportersTest, GivesDistancesAndAsSiblingsOnlyNodesAsNearAsItself) {
  machine_->numa_nodes.push_back({2_numa, {}, kGi});
  machine_->numa_nodes[0].distances = {{0_numa, 10}, {1_numa, 21}, {2_numa, 10}};
  Compose();
  EXPECT_THAT(Numa(0, 0).attributes, Contains(Pair("numa_distance", "10,21,10")));
  EXPECT_THAT(Numa(0, 0).siblings, ElementsAre(testing::Key(cnr::ZoneId{"Numa", "2"})));
}

TEST_F(ReportersTest, ANicWhoseLinkIsDownHasNoBandwidthToGive) {
  machine_->devices = {{.name = "eth0", .numa = 0_numa, .interfaces = {{"eth0", 2, 25000, false}}}};
  const cnr::Resources& nic = Compose().zones.at({"Socket", "0"}).children.at({"NIC", "eth0"}).resources;
  EXPECT_EQ(nic.capacity, Amounts("resource.katalyst.kubewharf.io/net_bandwidth: 25000"));
  EXPECT_EQ(nic.allocatable, Amounts("resource.katalyst.kubewharf.io/net_bandwidth: 0"));
}

TEST_F(ReportersTest, ANodeOverTwoSocketsStandsOnceUnderTheLowest) {
  machine_->numa_nodes = {{0_numa, Ids("0-15"), 16 * kGi}};
  EXPECT_THAT(Paths(Compose().zones), ElementsAre("Socket0", "Socket0/Numa0", "Socket1"));
  EXPECT_THAT(Numa(0, 0).attributes, Contains(Pair("sockets", "0,1")));
  EXPECT_EQ(report_.resources.capacity, Amounts("cpu: 16, memory: 16Gi"));
}

// Sockets and NUMA nodes stay as they are: a Machine has them sorted.
TEST_F(ReportersTest, TheOrderOfCachesCoresDevicesAndPodsChangesNoByte) {
  machine_->numa_nodes = {{0_numa, Ids("0-15"), 16 * kGi}};
  StaticCpus("0-15");
  for (unsigned i = 0; i < 8; ++i) {
    const topology::CpuSet threads = {topology::CpuId{2 * i}, topology::CpuId{(2 * i) + 1}};
    machine_->cores.push_back(threads);
    machine_->l3_groups.push_back({topology::CacheId{i}, threads});
    machine_->devices.push_back({DeviceKind::kGpu, std::to_string(i), std::to_string(i), 0_numa});
    state_->holders.push_back(Holder(std::to_string(i), {threads}));
  }
  const std::string first = cnr::ToJson(Compose(), "worker").Dump();
  std::mt19937 random(1);
  for (int i = 0; i < 100; ++i) {
    std::ranges::shuffle(machine_->cores, random);
    std::ranges::shuffle(machine_->l3_groups, random);
    std::ranges::shuffle(machine_->devices, random);
    std::ranges::shuffle(state_->holders, random);
    ASSERT_EQ(cnr::ToJson(Compose(), "worker").Dump(), first);
  }
}

TEST_F(ReportersTest, NodesWithoutMemoryAreZonesWithAllTheirCpus) {
  machine_->numa_nodes = {
      {0_numa, Ids("0-3"), kGi}, {1_numa, Ids("4-7"), 0}, {2_numa, Ids("8-11"), kGi}, {3_numa, Ids("12-15"), 0}};
  Configure("kubeReserved: {memory: 100Mi}");
  EXPECT_THAT(Paths(Compose().zones),
              ElementsAre("Socket0", "Socket0/Numa0", "Socket0/Numa1", "Socket1", "Socket1/Numa2", "Socket1/Numa3"));
  for (const cnr::Zone* zone : {&Numa(0, 1), &Numa(1, 3)}) {
    EXPECT_EQ(zone->resources.capacity, Amounts("cpu: 4, memory: 0"));
    EXPECT_EQ(zone->resources.allocatable, Amounts("cpu: 4, memory: 0"));
  }
}

TEST_F(ReportersTest, NodesWithoutCpusStandAtTheRootAndLeaveThePolicyAlone) {
  machine_->numa_nodes.push_back({8_numa, {}, 4 * kGi});
  machine_->numa_nodes.push_back({250_numa, {}, 4 * kGi});
  Configure("topologyManagerPolicy: restricted");
  EXPECT_THAT(Paths(Compose().zones),
              ElementsAre("Numa250", "Numa8", "Socket0", "Socket0/Numa0", "Socket1", "Socket1/Numa1"));
  EXPECT_EQ(report_.zones.at({"Numa", "8"}).resources.capacity, Amounts("cpu: 0, memory: 4Gi"));
  EXPECT_EQ(report_.resources.capacity, Amounts("cpu: 16, memory: 40Gi"));
  EXPECT_EQ(report_.properties.at("cpu").quantity, Quantity::Count(16));
  EXPECT_EQ(report_.topology_policy, "RestrictedContainerLevel");
}

TEST_F(ReportersTest, SparseIdsUnderSocketsMoveThePolicyToAProperty) {
  machine_->numa_nodes[1].id = 8_numa;
  Configure("topologyManagerPolicy: single-numa-node");
  EXPECT_THAT(Paths(Compose().zones), Contains("Socket1/Numa8"));
  EXPECT_EQ(report_.topology_policy, "None");
  EXPECT_THAT(report_.properties.at("topology_policy").values, ElementsAre("SingleNUMANodeContainerLevel"));
  EXPECT_EQ(report_.conditions.at("TopologyPolicyPublished").status, "False");
  EXPECT_THAT(report_.conditions.at("TopologyPolicyPublished").message, HasSubstr("0,8"));
}

TEST_F(ReportersTest, NamesPoliciesAsKatalystDoes) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"single-numa-node", "container", "SingleNUMANodeContainerLevel"},
      {"single-numa-node", "pod", "SingleNUMANodePodLevel"},
      {"restricted", "pod", "RestrictedPodLevel"},
      {"best-effort", "container", "BestEffortContainerLevel"},
      {"numeric", "pod", "NumericPodLevel"},
      {"none", "pod", "None"},
      {"restricted", "other", "None"}};
  for (const auto& [policy, scope, name] : cases) {
    Configure(fmt::format("{{topologyManagerPolicy: {}, topologyManagerScope: {}}}", policy, scope));
    EXPECT_EQ(Compose().topology_policy, name);
  }
}

TEST_F(ReportersTest, AConfigurationFromFilesIsMarkedUnconfirmed) {
  snapshot_.kubelet_config = {.origin = "config.yaml"};
  const cnr::Condition& condition = Compose().conditions.at("KubeletConfigConfirmed");
  EXPECT_EQ(condition.status, "False");
  EXPECT_THAT(condition.message, HasSubstr("config.yaml"));
}

TEST_F(ReportersTest, AllocatableIsNetOfReservationsButNotOfPods) {
  machine_->l3_groups = {{0_cache, Ids("0-3")}, {1_cache, Ids("4-7")}};
  StaticCpus("2-15");
  StaticMemory(kGi, 0);
  state_->holders = {Holder("web", {Ids("3,7-10"), {{"memory", kGi, Ids("0")}}})};
  Compose();
  EXPECT_EQ(Capacity(0), Amounts("cpu: 8, memory: 16Gi"));
  EXPECT_EQ(Allocatable(0), Amounts("cpu: 6, memory: 15Gi"));
  EXPECT_THAT(Numa(0, 0).attributes, Contains(Pair("reserved_cpu_list", "0-1")));
  EXPECT_FALSE(Numa(1, 1).attributes.contains("reserved_cpu_list"));
  EXPECT_THAT(Numa(0, 0).allocations, ElementsAre(Pair("ns/web/uid", Amounts("cpu: 2, memory: 1Gi"))));
  EXPECT_THAT(Numa(1, 1).allocations, ElementsAre(Pair("ns/web/uid", Amounts("cpu: 3"))));
  const cnr::Zone& cache = Numa(0, 0).children.at({"L3CacheGroup", "0"});
  EXPECT_EQ(cache.resources.allocatable, Amounts("cpu: 2"));
  EXPECT_THAT(cache.allocations, ElementsAre(Pair("ns/web/uid", Amounts("cpu: 1"))));
}

TEST_F(ReportersTest, AConsumerAlwaysHasThreeParts) {
  state_->holders = {{.uid = "uid", .containers = {{"app", {.cpus = Ids("1")}}}}};
  Compose();
  EXPECT_THAT(Numa(0, 0).allocations, ElementsAre(testing::Key("unknown/unknown/uid")));
}

TEST_F(ReportersTest, APodsPoolIsAllocatedOnceWithWhatLiesInside) {
  StaticCpus("0-15");
  StaticMemory(4 * kGi, 0);
  state_->holders = {Holder("web", {.cpus = Ids("2-3"), .memory = {{"memory", kGi, Ids("0")}}})};
  state_->holders[0].pool = {.cpus = Ids("2-5"), .memory = {{"memory", 4 * kGi, Ids("0")}}};
  Compose();
  EXPECT_THAT(Numa(0, 0).allocations, ElementsAre(Pair("ns/web/uid", Amounts("cpu: 4, memory: 4Gi"))));
  EXPECT_EQ(Allocatable(0), Amounts("cpu: 8, memory: 15Gi"));
}

TEST_F(ReportersTest, WhatNoPodAccountsForIsNotFree) {
  StaticCpus("0-15");
  state_->ownerless_cpus = Ids("8-10");
  StaticMemory(0, 2 * kGi);
  Compose();
  EXPECT_EQ(Allocatable(1), Amounts("cpu: 5, memory: 14Gi"));
}

TEST_F(ReportersTest, BlocksOverSeveralNodesAreSplitAsTheBooksSay) {
  StaticMemory(15 * kGi, 7 * kGi);
  state_->holders = {Holder("a", {.memory = {{"memory", 20 * kGi, Ids("0-1")}}}),
                     Holder("b", {.memory = {{"memory", 2 * kGi, Ids("0-1")}}})};
  Compose();
  EXPECT_THAT(Numa(0, 0).allocations, ElementsAre(Pair("ns/a/uid", Amounts("memory: 15Gi"))));
  EXPECT_THAT(Numa(1, 1).allocations,
              ElementsAre(Pair("ns/a/uid", Amounts("memory: 5Gi")), Pair("ns/b/uid", Amounts("memory: 2Gi"))));
  EXPECT_EQ(report_.resources.allocatable, Amounts("cpu: 16, memory: 31Gi"));
}

TEST_F(ReportersTest, AnUnhealthyDeviceLeavesAllocatableButNotCapacity) {
  for (const char* id : {"a", "b", "c", "d"}) state_->healthy_devices[{"gpu", id}] = Ids("1");
  Compose();
  EXPECT_EQ(Allocatable(1).at("gpu").Value(), 4);
  state_->unhealthy_devices.insert(state_->healthy_devices.extract({"gpu", "d"}));
  Compose();
  EXPECT_EQ(Allocatable(1).at("gpu").Value(), 3);
  EXPECT_EQ(Capacity(1).at("gpu").Value(), 4);
}

TEST_F(ReportersTest, ADeviceOnTwoNodesCountsOnce) {
  state_->healthy_devices[{"gpu", "a"}] = Ids("0-1");
  state_->holders = {Holder("web", {.devices = state_->healthy_devices})};
  EXPECT_EQ(Compose().resources.allocatable, Amounts("cpu: 16, memory: 32Gi, gpu: 1"));
  EXPECT_THAT(Numa(0, 0).allocations, ElementsAre(Pair("ns/web/uid", Amounts("gpu: 1"))));
  EXPECT_THAT(Numa(1, 1).allocations, IsEmpty());
}

TEST_F(ReportersTest, ADeviceOnNoExistingNodeCountsForTheWholeMachineOnly) {
  state_->healthy_devices = {{{"gpu", "a"}, Ids("99")}, {{"gpu", "b"}, {}}};
  state_->holders = {Holder("web", {.devices = state_->healthy_devices})};
  EXPECT_THAT(Paths(Compose().zones), ElementsAre("Socket0", "Socket0/Numa0", "Socket1", "Socket1/Numa1"));
  EXPECT_EQ(report_.resources.allocatable, Amounts("cpu: 16, memory: 32Gi, gpu: 2"));
  EXPECT_EQ(Allocatable(0), Amounts("cpu: 8, memory: 16Gi"));
}

TEST_F(ReportersTest, ADefaultKubeletsZonesShareItsReservations) {
  Configure("kubeReserved: {cpu: 1, memory: 924Mi}");
  Compose();
  for (const int id : {0, 1}) EXPECT_EQ(Allocatable(id), Amounts("cpu: 7500m, memory: 15872Mi"));
}

TEST_F(ReportersTest, UnevenSharesAddUpExactly) {
  machine_->numa_nodes = {
      {0_numa, Ids("0-2"), (3 * kGi) + 7}, {1_numa, Ids("3-7"), kGi - 4}, {2_numa, Ids("8-15"), (7 * kGi) - 3}};
  Configure("{kubeReserved: {cpu: 71m, memory: 1000003}, evictionHard: {}}");
  const kube::ResourceList total = {{"cpu", Quantity::Milli(15929)}, {"memory", Quantity::Bytes((11 * kGi) - 1000003)}};
  EXPECT_EQ(Compose().resources.allocatable, total);
}

TEST_F(ReportersTest, ADefaultKubeletAlsoWithholdsHugepages) {
  machine_->sockets = {{0_socket, Ids("0-7")}};
  machine_->numa_nodes = {{0_numa, Ids("0-7"), Quantity::Parse("15917356Ki").Value(), {{kGi, 6}}}};
  Configure("systemReserved: {cpu: 3, memory: 6144Mi}");
  Compose();
  EXPECT_EQ(Allocatable(0), Amounts("cpu: 5, memory: 3232044Ki, hugepages-1Gi: 6Gi"));
}

TEST_F(ReportersTest, NamedReservedCpusComeOffTheirOwnNode) {
  Configure("{reservedSystemCPUs: 8-9, kubeReserved: {cpu: 4}}");
  Compose();
  EXPECT_EQ(Allocatable(0).at("cpu").MilliValue(), 8000);
  EXPECT_EQ(Allocatable(1).at("cpu").MilliValue(), 6000);
}

TEST_F(ReportersTest, ReservationsAboveCapacityLeaveZero) {
  Configure("kubeReserved: {cpu: 100, memory: 1Ti}");
  Compose();
  for (const int id : {0, 1}) EXPECT_EQ(Allocatable(id), Amounts("cpu: 0, memory: 0"));
}

TEST_F(ReportersTest, TheNodesFiguresBeatUnconfirmedFiles) {
  machine_->numa_nodes[0].hugepages = {{kGi, 2}};
  snapshot_.kubelet_config = {.kube_reserved = Amounts("cpu: 9")};
  snapshot_.node = {.capacity = Amounts("cpu: 16, memory: 32Gi, hugepages-1Gi: 2Gi"),
                    .allocatable = Amounts("cpu: 15, memory: 29Gi, hugepages-1Gi: 2Gi")};
  EXPECT_EQ(Compose().resources.allocatable, snapshot_.node->allocatable);
}

TEST_F(ReportersTest, NothingIsAllocatableUntilTheKubeletHasBeenRead) {
  snapshot_.kubelet.reset();
  snapshot_.sources = {{snapshot::Source::kKubelet, {.error = {"no socket"}}}};
  EXPECT_TRUE(Compose().allocations_unknown);
  EXPECT_EQ(report_.resources.allocatable, Amounts(""));
  EXPECT_EQ(Capacity(0), Amounts("cpu: 8, memory: 16Gi"));
  EXPECT_THAT(Allocatable(0), IsEmpty());
  EXPECT_EQ(report_.conditions.at("SourcesHealthy").status, "False");
  EXPECT_THAT(report_.conditions.at("SourcesHealthy").message, HasSubstr("source kubelet: no socket"));
}

TEST_F(ReportersTest, UnknownReservationsAreNotTakenForNone) {
  snapshot_.kubelet_config.reset();
  Compose();
  EXPECT_THAT(Allocatable(0), IsEmpty());
}

TEST_F(ReportersTest, AKubeletThatAppearsUnreadableEndsTheEmptyNode) {
  snapshot_ = {};
  EXPECT_FALSE(Compose().allocations_unknown);
  snapshot_.kubelet_presence = snapshot::KubeletPresence::kPresent;
  EXPECT_TRUE(Compose().allocations_unknown);
  EXPECT_THAT(Allocatable(0), IsEmpty());
}

TEST_F(ReportersTest, TheLastGoodReportStandsWhileAReporterFails) {
  state_->holders = {Holder("web", {Ids("1-2")})};
  const cnr::Report good = Compose();
  snapshot_.kubelet.reset();
  EXPECT_EQ(Compose().zones, good.zones);
  EXPECT_EQ(report_.conditions.at("SourcesHealthy").status, "False");
  snapshot_.kubelet = state_;
  EXPECT_EQ(Compose(), good);
}

TEST_F(ReportersTest, AFailingReporterLeavesTheOthersStanding) {
  composer_ = Composer({{"broken", [](const snapshot::Snapshot& /*snapshot*/) -> cnr::Report { Fail("out of order"); }},
                        {"hardware", ReportHardware}});
  Compose();
  EXPECT_EQ(Allocatable(1), Amounts("cpu: 8, memory: 16Gi"));
  EXPECT_THAT(report_.conditions.at("SourcesHealthy").message, AllOf(HasSubstr("broken"), HasSubstr("out of order")));
  EXPECT_FALSE(composer_.outcomes().at(0).health.Good());
  EXPECT_TRUE(composer_.outcomes().at(1).health.Good());
}

}  // namespace
}  // namespace reporters
