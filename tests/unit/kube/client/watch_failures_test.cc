#include "kube/client/watch_failures.h"

#include <gtest/gtest.h>

#include <chrono>

namespace kube {
namespace {

using namespace std::chrono_literals;

TEST(WatchFailuresTest, OnlyThrottlingIsLetPassAndOnlyTwiceBetweenStreams) {
  WatchFailures failures;
  for (const long status : {0, 403, 500}) EXPECT_TRUE(failures.CountRefusal(status));
  EXPECT_FALSE(failures.CountRefusal(429));
  EXPECT_FALSE(failures.CountRefusal(429));
  EXPECT_TRUE(failures.CountRefusal(429));
  failures.OnStreamOpened();
  EXPECT_FALSE(failures.CountRefusal(429));
  EXPECT_FALSE(failures.on_probation());
}

TEST(WatchFailuresTest, TheThirdFailedStreamInARowIsLasting) {
  WatchFailures failures;
  failures.CountUnreadableEvent();
  EXPECT_TRUE(failures.on_probation());
  failures.OnStreamOpened();
  EXPECT_FALSE(failures.CountErrorEvent(0s));
  EXPECT_TRUE(failures.CountErrorEvent(0s));
  failures.OnSuccess();
  EXPECT_FALSE(failures.on_probation());
  EXPECT_FALSE(failures.CountErrorEvent(0s));
}

TEST(WatchFailuresTest, ProbationOutlastsTheLongestStreamThatFailed) {
  WatchFailures failures;
  failures.CountErrorEvent(20s);
  failures.CountErrorEvent(3s);
  EXPECT_EQ(failures.ProbationTime(), 41s);
  failures.CountRefusal(0);
  EXPECT_EQ(failures.ProbationTime(), 1s);
}

}  // namespace
}  // namespace kube
