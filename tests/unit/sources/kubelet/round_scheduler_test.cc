#include "sources/kubelet/round_scheduler.h"

#include <gtest/gtest.h>

#include <chrono>

#include "tests/unit/support/fakes.h"

namespace sources {
namespace {

using namespace std::chrono_literals;

class RoundSchedulerTest : public testing::Test {
 protected:
  using State = RoundScheduler::State;

  void StartOne() {
    rounds_.Want(0ms);
    loop_.Advance();
  }

  FakeLoop loop_;
  int started_ = 0;
  int idled_ = 0;
  RoundScheduler rounds_{loop_, {.start_round = [this] { ++started_; }, .on_idle_too_long = [this] { ++idled_; }}};
};

TEST_F(RoundSchedulerTest, ManyWishesMakeOneRoundAtTheEarliestTime) {
  loop_.Advance(1h);
  EXPECT_EQ(rounds_.state(), State::kIdle);
  for (const Duration delay : {100ms, 30ms, 200ms}) rounds_.Want(delay);
  EXPECT_EQ(rounds_.state(), State::kDue);
  EXPECT_EQ(loop_.Skip(), 30ms);
  EXPECT_EQ(rounds_.state(), State::kRunning);
  rounds_.EndRound({.longest_idle = 30s});
  EXPECT_EQ(rounds_.state(), State::kIdle);
  EXPECT_EQ(loop_.Skip(), 30s);
  EXPECT_EQ(started_, 1);
  EXPECT_EQ(idled_, 1);
}

TEST_F(RoundSchedulerTest, AWishDuringARoundWaitsForItsEnd) {
  StartOne();
  rounds_.Want(0ms);
  loop_.Advance(1s);
  EXPECT_EQ(started_, 1);
  rounds_.EndRound({.longest_idle = 30s});
  loop_.Advance();
  EXPECT_EQ(started_, 2);
}

TEST_F(RoundSchedulerTest, RepeatsBackOffUntilSomethingHappens) {
  StartOne();
  Duration delay{};
  for (int i = 0; i < 12; ++i) {
    rounds_.EndRound({.repeat = true});
    delay = loop_.Skip();
    EXPECT_LE(delay, i == 0 ? 10ms : 3000ms);
  }
  EXPECT_GE(delay, 1500ms);
  rounds_.EndRound({.repeat = true, .round_by = loop_.Now() + 40ms});
  EXPECT_EQ(loop_.Skip(), 40ms);
  rounds_.Want(1s);
  rounds_.EndRound({.repeat = true});
  EXPECT_LE(loop_.Skip(), 10ms);
}

TEST_F(RoundSchedulerTest, StaysWithinHalfOfTheKubeletsRateLimit) {
  for (int i = 0; i < 8; ++i) {
    rounds_.Want(0ms);
    EXPECT_EQ(loop_.Skip(), i < 5 ? 0ms : 20ms) << i;
    rounds_.CountCall();
    rounds_.EndRound({.longest_idle = 30s});
  }
}

}  // namespace
}  // namespace sources
