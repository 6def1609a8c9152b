#include "sources/kubelet/debounced_health.h"

#include <chrono>
#include <string>

#include "tests/unit/support/values.h"

namespace sources {
namespace {

using namespace std::chrono_literals;

class DebouncedHealthTest : public testing::Test {
 protected:
  using State = DebouncedHealth::State;

  static Instant At(Duration time) { return Instant(1h + time); }

  // No cause is a success.
  DebouncedHealth::Outcome Record(Duration time, const std::string& cause = "") {
    return health_.Record({.problem = {.cause = cause}, .at = At(time), .has_good_value = has_good_value_});
  }

  DebouncedHealth health_;
  bool has_good_value_ = true;
};

TEST_F(DebouncedHealthTest, FollowsAtOnceUntilTheFirstSuccess) {
  EXPECT_EQ(health_.state(), State::kUntried);
  EXPECT_TRUE(Record(0ms, "down").news);
  EXPECT_EQ(health_.state(), State::kFailing);
  EXPECT_TRUE(Record(1ms).news);
  EXPECT_EQ(health_.state(), State::kGood);
  EXPECT_FALSE(Record(2ms).news);
}

TEST_F(DebouncedHealthTest, AFailureAndItsEndAreNewsAfterASecond) {
  Record(0s);
  EXPECT_EQ(Record(10s, "down").confirm_at, At(11s));
  EXPECT_EQ(Record(10999ms, "down").confirm_at, At(11s));
  EXPECT_EQ(health_.state(), State::kFaltering);
  EXPECT_TRUE(health_.health().Good());
  EXPECT_TRUE(Record(11s, "down").news);
  EXPECT_EQ(health_.state(), State::kFailing);

  EXPECT_EQ(Record(20s).confirm_at, At(21s));
  EXPECT_EQ(health_.state(), State::kRecovering);
  EXPECT_EQ(health_.health().error.cause, "down");
  EXPECT_TRUE(Record(21s).news);
  EXPECT_EQ(health_.state(), State::kGood);
}

TEST_F(DebouncedHealthTest, FlappingIsNeverNews) {
  Record(0s);
  for (Duration time = 1s; time < 20s; time += 1800ms) {
    EXPECT_FALSE(Record(time, "down").news);
    EXPECT_FALSE(Record(time + 900ms).news);
  }
  Record(30s, "down");
  Record(31s, "down");
  for (Duration time = 32s; time < 50s; time += 1800ms) {
    EXPECT_FALSE(Record(time).news);
    EXPECT_FALSE(Record(time + 900ms, "down").news);
  }
}

TEST_F(DebouncedHealthTest, AnotherCauseReplacesTheFirstOnlyAfterFiveSeconds) {
  Record(0s);
  Record(1s, "refused");
  Record(2s, "refused");
  EXPECT_FALSE(Record(7s, "starting").news);
  EXPECT_EQ(health_.health().error.cause, "refused");
  EXPECT_TRUE(Record(7001ms, "starting").news);
  EXPECT_EQ(health_.health().error.cause, "starting");
}

TEST_F(DebouncedHealthTest, WithoutAGoodValueNothingIsHeldBack) {
  has_good_value_ = false;
  Record(0ms);
  EXPECT_TRUE(Record(1ms, "refused").news);
  EXPECT_TRUE(Record(2ms, "starting").news);
  EXPECT_TRUE(Record(3ms).news);
}

}  // namespace
}  // namespace sources
