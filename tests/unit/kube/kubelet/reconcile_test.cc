#include "kube/kubelet/reconcile.h"

#include <fmt/format.h>

#include "tests/unit/support/values.h"

namespace kube {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Holding Cpus(std::string_view list) { return {.cpus = Ids(list)}; }

// A node with CPUs 0-7, of which 0 is reserved. Tests set what each source says, round after round.
class ReconcileTest : public testing::Test {
 protected:
  void InFiles(const std::string& uid, const std::string& container, std::string_view cpus) {
    files_.cpu.entries[uid][container] = Cpus(cpus);
    files_.cpu.shared_pool -= Ids(cpus);
    uids_before_list_.insert(uid);
  }

  void InList(const std::string& name, std::string_view cpus) { list_[{"ns", name}]["app"] = Cpus(cpus); }

  Pod& InApi(const std::string& name, const std::string& uid) {
    const auto pod = std::make_shared<Pod>(Pod{.name_space = "ns", .name = name, .uid = uid, .acknowledged = true});
    api_.push_back(pod);
    return *pod;
  }

  Pod& Running(const std::string& name, const std::string& uid, std::string_view cpus) {
    InFiles(uid, "app", cpus);
    InList(name, cpus);
    return InApi(name, uid);
  }

  // "name/uid:cpus" for each holder.
  std::vector<std::string> Round() {
    // When absence from List proves a pod's end is tested with the HolderLedger. Here it always does.
    const Corroboration corroboration{.listed_earlier = uids_before_list_};
    last_ = Reconcile({files_, list_, allocatable_, api_, uids_before_list_, last_.identities, last_.released, has_api_,
                       corroboration});
    std::vector<std::string> holders;
    holders.reserve(last_.state.holders.size());
    for (const Holder& holder : last_.state.holders) {
      holders.push_back(fmt::format("{}/{}:{}", holder.pod.name, holder.uid, TotalOf(holder).cpus.ToString()));
    }
    return holders;
  }

  topology::CpuSet Free() const {
    topology::CpuSet free = last_.state.allocatable_cpus - last_.state.ownerless_cpus;
    for (const Holder& holder : last_.state.holders) free -= TotalOf(holder).cpus;
    return free;
  }

  bool Settled() const { return !last_.disputed && !last_.torn; }

  StateFiles files_{.cpu = {.is_static = true, .shared_pool = Ids("0-7")}};
  PodList list_;
  Allocatable allocatable_{.cpus = Ids("1-7")};
  Pods api_;
  std::set<std::string> uids_before_list_;
  bool has_api_ = true;
  Reconciliation last_;
};

TEST_F(ReconcileTest, APodAdmittedJustBeforeTheKubeletRestartsStaysHeld) {
  Pod& pod = Running("a", "uid-a", "1,5");
  pod.acknowledged = false;
  EXPECT_THAT(Round(), ElementsAre("a/uid-a:1,5"));
  list_.clear();
  EXPECT_THAT(Round(), ElementsAre("a/uid-a:1,5"));
  last_ = {};  // The agent has restarted too.
  EXPECT_THAT(Round(), ElementsAre("a/uid-a:1,5"));
  pod.finished = true;
  EXPECT_THAT(Round(), IsEmpty());
}

TEST_F(ReconcileTest, CountsWhatAFinishedInitContainerStillHolds) {
  Running("a", "uid-a", "1,5");
  InFiles("uid-a", "init", "4");
  Running("b", "uid-b", "2,6");
  EXPECT_THAT(Round(), ElementsAre("a/uid-a:1,4-5", "b/uid-b:2,6"));
  EXPECT_EQ(Free(), Ids("3,7"));
  EXPECT_TRUE(Settled());
}

TEST_F(ReconcileTest, KeepsWhatEachContainerHolds) {
  Running("a", "uid-a", "1,5");
  InFiles("uid-a", "init", "1,4");
  list_[{"ns", "a"}]["idle"] = {};
  Round();
  const HoldingByContainer expected = {{"app", Cpus("1,5")}, {"init", Cpus("1,4")}};
  EXPECT_EQ(last_.state.holders.at(0).containers, expected);
}

TEST_F(ReconcileTest, APodMayHoldThroughItsInitContainerAlone) {
  InFiles("uid", "init", "1-2");
  InList("web", "");
  InApi("web", "uid");
  EXPECT_THAT(Round(), ElementsAre("web/uid:1-2"));
  api_.clear();
  last_ = {};
  Round();
  EXPECT_EQ(Free(), Ids("3-7")) << "even if nothing ties the UID to the pod";
}

TEST_F(ReconcileTest, APodInTheSharedPoolIsNoHolder) {
  InList("web", "");
  InApi("web", "uid");
  EXPECT_THAT(Round(), IsEmpty());
  EXPECT_TRUE(Settled());
}

TEST_F(ReconcileTest, DevicesOfAPodThatIsGoneAreFree) {
  for (int i = 0; i < 8; ++i) allocatable_.devices[{"gpu", std::to_string(i)}] = Ids("0");
  files_.devices.entries["gone"]["app"].devices = allocatable_.devices;
  uids_before_list_ = {"gone"};
  EXPECT_THAT(Round(), IsEmpty());
  EXPECT_EQ(last_.state.healthy_devices.size(), 8);
  EXPECT_THAT(last_.released, ElementsAre("gone"));
  EXPECT_TRUE(Settled());
}

TEST_F(ReconcileTest, AHeldDeviceThatIsNoLongerAllocatableIsUnhealthy) {
  const DeviceMap gpu = {{{"gpu", "a"}, Ids("1")}};
  Running("web", "uid", "1");
  files_.devices.entries["uid"]["app"].devices = gpu;
  list_[{"ns", "web"}]["app"].devices = gpu;
  ASSERT_THAT(Round(), ElementsAre("web/uid:1"));
  EXPECT_EQ(TotalOf(last_.state.holders[0]).devices, gpu);
  EXPECT_EQ(last_.state.unhealthy_devices, gpu);
}

TEST_F(ReconcileTest, MemoryOfAPodThatIsGoneLeavesTheBooksAndDissolvesItsGroup) {
  files_.memory = {
      .is_static = true,
      .books = {{0_numa, {{{"memory", {80, 80}}}, 1, Ids("0-1")}}, {1_numa, {{{"memory", {90, 5}}}, 1, Ids("0-1")}}}};
  files_.memory.entries["gone"]["app"].memory = {{"memory", 85, Ids("0-1")}};
  uids_before_list_ = {"gone"};
  EXPECT_THAT(Round(), IsEmpty());
  const MemoryBooks empty = {{0_numa, {{{"memory", {80, 0}}}, 0, Ids("0")}},
                             {1_numa, {{{"memory", {90, 0}}}, 0, Ids("1")}}};
  EXPECT_EQ(last_.state.memory, empty);
  EXPECT_TRUE(Settled());
}

TEST_F(ReconcileTest, AStaticPodIsPublishedUnderItsMirrorsUidOnceThereIsOne) {
  InFiles("hash", "app", "1-2");
  InList("etcd", "1-2");
  EXPECT_THAT(Round(), ElementsAre("etcd/hash:1-2"));
  InApi("etcd", "mirror").static_uid = "hash";
  EXPECT_THAT(Round(), ElementsAre("etcd/mirror:1-2"));
  EXPECT_TRUE(Settled());
}

TEST_F(ReconcileTest, AForceDeletedPodHoldsUntilTheKubeletDropsIt) {
  Running("web", "uid", "1-2");
  Round();
  api_.clear();
  EXPECT_THAT(Round(), ElementsAre("web/uid:1-2"));
  EXPECT_TRUE(last_.disputed);
  list_.clear();
  EXPECT_THAT(Round(), IsEmpty());
  EXPECT_EQ(Free(), Ids("1-7"));
  EXPECT_TRUE(Settled());
}

TEST_F(ReconcileTest, ANameThatPassesToANewPodDoesNotTakeTheHoldingAlong) {
  Running("db-0", "old", "1-2");
  Round();
  api_.clear();
  InApi("db-0", "new").acknowledged = false;
  EXPECT_THAT(Round(), ElementsAre("db-0/old:1-2"));
  EXPECT_TRUE(last_.disputed);

  InFiles("new", "app", "3-4");
  InList("db-0", "3-4");
  EXPECT_THAT(Round(), ElementsAre("db-0/new:3-4"));
  EXPECT_EQ(Free(), Ids("1-2,5-7"));
}

TEST_F(ReconcileTest, APodThatTheKubeletShowsBeforeTheWatchIsHeldInFull) {
  InFiles("uid", "app", "1-2");
  InFiles("uid", "init", "3");
  InList("web", "1-2");
  EXPECT_THAT(Round(), ElementsAre("web/uid:1-3"));
  InApi("web", "uid");
  EXPECT_THAT(Round(), ElementsAre("web/uid:1-3"));
  EXPECT_TRUE(Settled());
}

TEST_F(ReconcileTest, AnEntryThatIsNewerThanTheListIsHeld) {
  InFiles("uid", "app", "1-2");
  uids_before_list_.clear();
  EXPECT_THAT(Round(), ElementsAre("/uid:1-2"));
  EXPECT_TRUE(last_.disputed);
}

TEST_F(ReconcileTest, AnAllocationIsWholeOnceItsMemoryIsWritten) {
  Pod& pod = InApi("db", "uid");
  pod.acknowledged = false;
  pod.reported_qos = QosClass::kGuaranteed;
  pod.containers = {{.name = "app"}};
  files_.memory = {.is_static = true, .books = {{0_numa, {}}}};
  InFiles("uid", "app", "1-2");
  uids_before_list_.clear();
  Round();
  EXPECT_TRUE(last_.torn);

  files_.memory.entries["uid"]["app"].memory = {{"memory", kGi, Ids("0")}};
  files_.memory.books[0_numa].pools["memory"].used = kGi;
  EXPECT_THAT(Round(), ElementsAre("db/uid:1-2"));
  EXPECT_FALSE(last_.torn) << "though no List has shown it yet";
}

TEST_F(ReconcileTest, WhatOnlyTheListShowsIsHeld) {
  InList("web", "1-2");
  InApi("web", "uid");
  EXPECT_THAT(Round(), ElementsAre("web/uid:1-2"));
  EXPECT_TRUE(last_.torn);
}

TEST_F(ReconcileTest, CpusThatLeftThePoolBeforeTheirEntryWasWrittenAreNotFree) {
  files_.cpu.shared_pool = Ids("0,3-7");
  EXPECT_THAT(Round(), IsEmpty());
  EXPECT_EQ(Free(), Ids("3-7"));
  EXPECT_TRUE(last_.torn);
}

TEST_F(ReconcileTest, TheEmptyListOfARestartedKubeletReleasesNothing) {
  Running("web", "uid", "1-2");
  list_.clear();
  EXPECT_THAT(Round(), ElementsAre("web/uid:1-2"));
  EXPECT_TRUE(last_.disputed);
}

TEST_F(ReconcileTest, AFinishedPodHoldsNothingThoughAnOldKubeletListsIt) {
  Running("job", "uid", "1-2").finished = true;
  EXPECT_THAT(Round(), IsEmpty());
  EXPECT_EQ(Free(), Ids("1-7"));
  EXPECT_TRUE(Settled());

  files_.cpu = {.is_static = true, .shared_pool = Ids("0-7")};
  EXPECT_THAT(Round(), IsEmpty());
  EXPECT_TRUE(Settled());
}

TEST_F(ReconcileTest, AFinishedPodStaysFinishedWhenItsDeletionReachesUsBeforeAnOldKubelet) {
  Running("job", "uid-a", "1-2").finished = true;
  Round();
  api_.clear();
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(Round(), IsEmpty());
    EXPECT_EQ(Free(), Ids("1-7"));
  }
  files_.cpu = {.is_static = true, .shared_pool = Ids("0-7")};
  list_.clear();
  Round();
  EXPECT_THAT(last_.identities, IsEmpty());
}

TEST_F(ReconcileTest, APodThatIsRejectedAndDeletedBetweenTwoRoundsHoldsNothing) {
  Pod& pod = Running("job", "uid-a", "1-2");
  pod.finished = true;
  last_.identities["uid-a"] = IdentityOf(pod);
  api_.clear();
  EXPECT_THAT(Round(), IsEmpty());
  EXPECT_EQ(Free(), Ids("1-7"));
}

TEST_F(ReconcileTest, AStaticPodThatHasFailedMayRunAgain) {
  InFiles("hash", "app", "1-2");
  InList("etcd", "1-2");
  Pod& mirror = InApi("etcd", "mirror");
  mirror.static_uid = "hash";
  mirror.finished = true;
  EXPECT_THAT(Round(), IsEmpty());
  api_.clear();
  Round();
  EXPECT_EQ(Free(), Ids("3-7"));
}

TEST_F(ReconcileTest, KeepsAskingAboutAHolderThatWasDeletedBeforeWeSawIt) {
  InFiles("uid-a", "app", "1-2");
  InList("web", "1-2");
  EXPECT_THAT(Round(), ElementsAre("web/uid-a:1-2"));
  EXPECT_TRUE(last_.disputed);

  has_api_ = false;
  last_ = {};
  Round();
  EXPECT_TRUE(Settled()) << "without an API server every pod is a stranger";
}

TEST_F(ReconcileTest, WhatARejectedPodLeftBehindIsFree) {
  InFiles("uid", "app", "1-2");
  InApi("rejected", "uid").finished = true;
  EXPECT_THAT(Round(), IsEmpty());
  EXPECT_EQ(Free(), Ids("1-7"));
}

TEST_F(ReconcileTest, AReleasedEntryIsNotRevivedByAnUnknownIdlePod) {
  InFiles("gone", "worker", "1-2");
  Round();
  InList("stranger", "");
  EXPECT_THAT(Round(), IsEmpty());
}

class PoolTest : public ReconcileTest {
 protected:
  // "app" has 2-3 to itself, and "helper" shares the rest of the pool.
  PoolTest() {
    Running("a", "uid-a", "2-3");
    InFiles("uid-a", "helper", "4-5");
    files_.cpu.pools["uid-a"] = Cpus("2-6");
    files_.cpu.shared_pool -= Ids("2-6");
    files_.memory.pools["uid-a"].memory = {{"memory", 4 * kGi, Ids("0")}};
    files_.memory.books[0_numa] = {.pools = {{"memory", {16 * kGi, 4 * kGi}}}, .assignments = 1, .group = Ids("0")};
    files_.memory.entries["uid-a"]["helper"].memory = files_.memory.pools["uid-a"].memory;
  }

  void ExpectHeldOnce() {
    EXPECT_THAT(Round(), ElementsAre("a/uid-a:2-6"));
    EXPECT_EQ(TotalOf(last_.state.holders.at(0)).memory, files_.memory.pools["uid-a"].memory);
    EXPECT_TRUE(Settled());
  }
};

TEST_F(PoolTest, CountsOnceWhereEachContainerListsItsShare) {
  list_[{"ns", "a"}]["helper"] = {.cpus = Ids("4-5"), .memory = files_.memory.pools["uid-a"].memory};
  ExpectHeldOnce();
}

TEST_F(PoolTest, CountsOnceWhereThePodListsIt) {
  list_[{"ns", "a"}]["helper"] = {};
  list_[{"ns", "a"}][kPoolEntry] = {.cpus = Ids("2-6"), .memory = files_.memory.pools["uid-a"].memory};
  ExpectHeldOnce();
}

TEST_F(PoolTest, GoesWithItsPod) {
  list_.clear();
  api_.clear();
  EXPECT_THAT(Round(), IsEmpty());
  EXPECT_EQ(Free(), Ids("1-7"));
  EXPECT_EQ(last_.state.memory.at(0_numa).pools.at("memory").used, 0);
  EXPECT_TRUE(Settled());
}

TEST_F(PoolTest, WithoutContainersIsNeverFreedByTheKubelet) {
  list_.clear();
  api_.clear();
  files_.cpu.entries.clear();
  Round();
  EXPECT_EQ(Free(), Ids("1,7"));
}

TEST_F(ReconcileTest, WorkloadPartitioningTakesOnlyTheReservedCpusOutOfTheSharedPool) {
  files_.cpu.shared_pool = Ids("1-7");
  Running("a", "uid-a", "1,5");
  EXPECT_THAT(Round(), ElementsAre("a/uid-a:1,5"));
  EXPECT_EQ(Free(), Ids("2-4,6-7"));
  EXPECT_TRUE(Settled());
}

TEST_F(ReconcileTest, ARunningPodThatTheFilesHaveLostIsAwaited) {
  Pod& pod = InApi("a", "uid-a");
  pod.admitted = true;
  pod.containers.push_back(
      {.name = "app", .resources = {Amounts("cpu: 2, memory: 1Gi"), Amounts("cpu: 2, memory: 1Gi")}});
  Round();
  EXPECT_EQ(last_.awaited_pod, "ns/a");
  pod.containers.front().resources.limits.clear();
  Round();
  EXPECT_EQ(last_.awaited_pod, "") << "it would hold nothing";
}

TEST_F(ReconcileTest, APodIsAwaitedIfAnyOneFileHasLostIt) {
  Pod& pod = InApi("a", "uid-a");
  pod.admitted = true;
  pod.containers.push_back({.name = "app"});
  pod.pod_resources = {Amounts("cpu: 2, memory: 1Gi"), Amounts("cpu: 2, memory: 1Gi")};
  files_.memory.is_static = true;
  files_.memory.pools["uid-a"] = {};
  Round();
  EXPECT_EQ(last_.awaited_pod, "ns/a");
  files_.cpu.pools["uid-a"] = Cpus("1-2");
  Round();
  EXPECT_EQ(last_.awaited_pod, "");
  files_.memory.pools.clear();
  Round();
  EXPECT_EQ(last_.awaited_pod, "ns/a");
}

}  // namespace
}  // namespace kube
