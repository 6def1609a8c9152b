#include "cnr/upload/write_retries.h"

#include <gtest/gtest.h>

namespace cnr {
namespace {

using namespace std::chrono_literals;

TEST(WriteRetries, FiveLostRacesAreRetriedAtOnceAndFurtherOnesLater) {
  WriteRetries retries;
  for (int i = 0; i < 5; ++i) EXPECT_EQ(retries.AfterRefusal(409, false), Retry::kRereadNow);
  for (int i = 0; i < 5; ++i) EXPECT_EQ(retries.AfterRefusal(409, false), Retry::kRereadLater);
  retries.Reset();
  EXPECT_EQ(retries.AfterRefusal(409, false), Retry::kRereadNow);
}

TEST(WriteRetries, NotFoundIsARaceOnlyForAPatchAndOnlyForAWhile) {
  WriteRetries retries;
  EXPECT_EQ(retries.AfterRefusal(404, true), Retry::kFailed);
  for (int i = 0; i < 5; ++i) EXPECT_EQ(retries.AfterRefusal(404, false), Retry::kRereadNow);
  EXPECT_EQ(retries.AfterRefusal(404, false), Retry::kFailed);
}

TEST(WriteRetries, AnyOtherRefusalIsAFailure) {
  for (const long status : {0, 401, 403, 422, 429, 500})
    EXPECT_EQ(WriteRetries().AfterRefusal(status, false), Retry::kFailed) << status;
}

TEST(WriteRetries, DelaysGrowUntilAWriteGetsThrough) {
  WriteRetries retries;
  for (int i = 0; i < 10; ++i) EXPECT_LE(retries.NextDelay({}), 3s);
  EXPECT_GE(retries.NextDelay({}), 1500ms);
  retries.Reset();
  EXPECT_LE(retries.NextDelay({}), 200ms);
}

}  // namespace
}  // namespace cnr
