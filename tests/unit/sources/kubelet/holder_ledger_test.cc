#include "sources/kubelet/holder_ledger.h"

#include <chrono>

#include "tests/unit/support/values.h"

namespace sources {
namespace {

using namespace std::chrono_literals;
using Folders = std::optional<std::vector<std::string>>;

// A static pod's UID has no dash.
constexpr const char* kStatic = "abc123";
constexpr const char* kBound = "abc-123";

class HolderLedgerTest : public testing::Test {
 protected:
  void InFiles(const std::string& uid, const std::string& container = "app") {
    files_.cpu.entries[uid][container].cpus.InsertNumber(std::ssize(uids_) + 1);
    uids_.insert(uid);
  }
  void InList(const std::string& uid) { list_[{"ns", "pod-" + uid}] = files_.cpu.entries[uid]; }
  void Restart() {
    started_ += 1h;
    list_.clear();
  }

  bool Adopt() { return ledger_.Adopt(ledger_.Reconcile(files_, {}, api_)); }

  // After a round with a kubelet of that age.
  bool Holds(const std::string& uid, Duration age, const Folders& folders = std::nullopt) {
    ledger_.TakeList(list_, uids_);
    ledger_.Corroborate({started_, age}, api_is_current_, folders);
    Adopt();
    return std::ranges::count(ledger_.state()->holders, uid, &kube::Holder::uid) > 0;
  }

  kube::StateFiles files_;
  std::set<std::string> uids_;
  kube::PodList list_;
  kube::Pods api_;
  bool api_is_current_ = false;
  std::filesystem::file_time_type started_;
  HolderLedger ledger_{/*has_api=*/false};
};

TEST_F(HolderLedgerTest, AnEqualStateStaysTheSameObject) {
  EXPECT_EQ(ledger_.state(), nullptr);
  EXPECT_TRUE(Adopt());
  const auto first = ledger_.state();
  EXPECT_FALSE(Adopt());
  EXPECT_EQ(ledger_.state(), first);
}

TEST_F(HolderLedgerTest, AHolderThatTheNextKubeletsFilesLackIsAwaitedUntilItsEndIsProven) {
  const auto awaited = [&](const Folders& folders) {
    ledger_.TakeList(list_, {});
    ledger_.Corroborate({started_, 1h}, /*api_is_current=*/false, folders);
    return ledger_.Reconcile(files_, {}, api_).awaited_pod;
  };
  files_.cpu.is_static = true;
  InFiles(kStatic);
  InList(kStatic);
  ASSERT_TRUE(Holds(kStatic, 1h));
  Restart();
  files_.cpu.entries.clear();
  EXPECT_EQ(awaited(std::nullopt), "ns/pod-abc123");
  EXPECT_EQ(awaited(std::vector<std::string>{kStatic}), "ns/pod-abc123");
  EXPECT_EQ(awaited(std::vector<std::string>{}), "");
}

TEST_F(HolderLedgerTest, AHolderIsAwaitedThoughTheNextKubeletAnsweredBeforeItWroteTheLostFile) {
  files_.cpu.is_static = true;
  InFiles(kBound);
  InList(kBound);
  ASSERT_TRUE(Holds(kBound, 1h));
  Restart();
  ledger_.TakeList(list_, uids_);
  ledger_.Corroborate({started_, 0s}, /*api_is_current=*/false, std::nullopt);
  ledger_.Adopt(ledger_.Reconcile(files_, {}, api_), /*all_files_read=*/false);
  files_.cpu.entries.clear();
  EXPECT_EQ(ledger_.Reconcile(files_, {}, api_).awaited_pod, "ns/pod-abc-123");
}

TEST_F(HolderLedgerTest, ARunningPodsClaimsAreUnknownOnlyIfThisKubeletsFileHasNeverHadThem) {
  const auto problem = [&] {
    Holds(kBound, 1h);
    return ledger_.state()->prepared.problem.cause;
  };
  api_.push_back(std::make_shared<kube::Pod>(
      kube::Pod{.name_space = "ns", .name = "trainer", .uid = kBound, .resource_claims = true, .started = true}));
  files_.prepared.pods = {kBound};
  EXPECT_EQ(problem(), "");
  files_.prepared.pods.clear();
  EXPECT_EQ(problem(), "") << "it has ended, and its phase will follow";
  Restart();
  EXPECT_THAT(problem(), testing::HasSubstr("lacks the running pod ns/trainer"));
}

TEST_F(HolderLedgerTest, AnEmptyListProvesNothingAtAnyAge) {
  for (const char* uid : {kStatic, kBound}) {
    InFiles(uid);
    EXPECT_TRUE(Holds(uid, 1h));
    EXPECT_TRUE(Holds(uid, 1h, std::vector<std::string>{kBound, kStatic}));
  }
}

TEST_F(HolderLedgerTest, APodThatTheSameKubeletHasListedEndsWhenItNoLongerDoes) {
  InFiles(kBound);
  InList(kBound);
  EXPECT_TRUE(Holds(kBound, 1s));
  list_.clear();
  EXPECT_FALSE(Holds(kBound, 2s));
  Restart();
  EXPECT_FALSE(Holds(kBound, 0s)) << "and stays gone";
}

TEST_F(HolderLedgerTest, WhatAnEarlierKubeletListedProvesNothing) {
  api_is_current_ = true;
  for (const char* uid : {kStatic, kBound}) {
    InFiles(uid);
    InList(uid);
    EXPECT_TRUE(Holds(uid, 1h));
    Restart();
    EXPECT_TRUE(Holds(uid, 0s));
    EXPECT_TRUE(Holds(uid, 1h));
  }
}

TEST_F(HolderLedgerTest, AMissingFolderEndsAPodOnceTheKubeletHasHadTimeToStart) {
  InFiles(kBound);
  EXPECT_TRUE(Holds(kBound, 4999ms, std::vector<std::string>()));
  EXPECT_FALSE(Holds(kBound, 5s, std::vector<std::string>()));
}

TEST_F(HolderLedgerTest, AListOfStaticPodsSpeaksOfStaticPodsAlone) {
  InFiles(kStatic);
  InFiles(kBound);
  InFiles("other");
  InList("other");
  EXPECT_TRUE(Holds(kStatic, 4999ms));
  EXPECT_FALSE(Holds(kStatic, 5s));
  EXPECT_TRUE(Holds(kBound, 1h));
}

TEST_F(HolderLedgerTest, AKubeletThatReachesTheApiServerLateGetsTimeToTakeInItsPods) {
  InFiles(kBound);
  InFiles("other-1");
  EXPECT_TRUE(Holds(kBound, 60s));
  InList("other-1");
  EXPECT_TRUE(Holds(kBound, 63s));
  EXPECT_FALSE(Holds(kBound, 70s));
}

TEST_F(HolderLedgerTest, AnApiServerThatIsCurrentEndsOldEntriesOfItsOwnPodsAlone) {
  InFiles(kStatic);
  InFiles(kBound);
  api_is_current_ = true;
  EXPECT_FALSE(Holds(kBound, 5s));
  EXPECT_TRUE(Holds(kStatic, 5s));
}

TEST_F(HolderLedgerTest, AnEntryThatMayBeAnInitContainersGoesWithItsPodsFolder) {
  InFiles(kStatic, "init");
  list_[{"ns", "idle"}]["app"] = {};
  EXPECT_TRUE(Holds(kStatic, 1h)) << "hidden folders prove nothing";
  EXPECT_TRUE(Holds(kStatic, 1h, std::vector<std::string>{kStatic, "other"}));
  EXPECT_FALSE(Holds(kStatic, 1h, std::vector<std::string>{"other"}));
}

TEST_F(HolderLedgerTest, APodThatWasDeletedAsFinishedHoldsNothingEvenBeforeAList) {
  InFiles(kBound);
  Adopt();
  EXPECT_EQ(ledger_.state()->holders.size(), 1);
  ledger_.Remember({.name_space = "ns", .name = "job", .uid = kBound, .finished = true});
  Adopt();
  EXPECT_EQ(ledger_.state()->holders.size(), 0);
}

TEST_F(HolderLedgerTest, APodThatWeSawDeletedIsGoneWhateverTheKubeletsAge) {
  InFiles(kBound);
  ledger_.Remember({.name_space = "ns", .name = "web", .uid = kBound});
  EXPECT_FALSE(Holds(kBound, 0s));
}

}  // namespace
}  // namespace sources
