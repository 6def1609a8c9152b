#include "sources/kubelet/holder_ledger.h"

#include <chrono>

#include "tests/unit/support/values.h"

namespace sources {
namespace {

using namespace std::chrono_literals;

// No API server, and one entry in the files that List does not show.
class HolderLedgerTest : public testing::Test {
 protected:
  HolderLedgerTest() {
    files_.cpu.entries["old"]["init"].cpus = topology::CpuSet::Parse("1");
    ledger_.TakeList({}, {"old"});
  }

  void ListAnIdlePod() {
    kube::PodList list;
    list[{.name_space = "ns", .name = "idle"}]["app"] = {};
    ledger_.TakeList(list, {"old"});
  }

  bool Adopt() { return ledger_.Adopt(ledger_.Reconcile(files_, {}, {})); }
  size_t Holders() {
    Adopt();
    return ledger_.state()->holders.size();
  }

  kube::StateFiles files_;
  HolderLedger ledger_{/*has_api=*/false};
};

TEST_F(HolderLedgerTest, AnEqualStateStaysTheSameObject) {
  EXPECT_EQ(ledger_.state(), nullptr);
  EXPECT_TRUE(Adopt());
  const auto first = ledger_.state();
  EXPECT_FALSE(Adopt());
  EXPECT_EQ(ledger_.state(), first);
}

TEST_F(HolderLedgerTest, AYoungKubeletsSilenceReleasesNothingAndBringsNothingBack) {
  ledger_.DoWithoutApiPods(4999ms, {});
  EXPECT_EQ(Holders(), 1);
  ledger_.TakeList({}, {"old"});
  ledger_.DoWithoutApiPods(5s, {});
  EXPECT_EQ(Holders(), 0);
  ledger_.TakeList({}, {"old"});
  ledger_.DoWithoutApiPods(0s, {});
  EXPECT_EQ(Holders(), 0);
}

TEST_F(HolderLedgerTest, AnEntryThatMayBeAnInitContainersGoesWithItsPodsFolder) {
  ListAnIdlePod();
  ledger_.DoWithoutApiPods(1h, {});
  EXPECT_EQ(Holders(), 1) << "hidden folders prove nothing";
  ledger_.DoWithoutApiPods(1h, {"old", "other"});
  EXPECT_EQ(Holders(), 1);
  ledger_.DoWithoutApiPods(1h, {"other"});
  EXPECT_EQ(Holders(), 0);
}

TEST_F(HolderLedgerTest, APodThatWasDeletedAsFinishedHoldsNothingEvenBeforeAList) {
  ledger_.TakeList({}, {});
  EXPECT_EQ(Holders(), 1);
  ledger_.Remember({.name_space = "ns", .name = "job", .uid = "old", .finished = true});
  EXPECT_EQ(Holders(), 0);
}

}  // namespace
}  // namespace sources
