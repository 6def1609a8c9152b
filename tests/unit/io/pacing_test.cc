#include "io/pacing.h"

#include <gtest/gtest.h>

namespace io {
namespace {

using namespace std::chrono_literals;

TEST(RateLimit, LetsABurstThroughAndThenOneEachInterval) {
  RateLimit limit(3, 100ms);
  const Instant start(1h);
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(limit.Wait(start), 0ms);
    limit.Count(start);
  }
  EXPECT_EQ(limit.Wait(start + 30ms), 70ms);
  limit.Count(start + 100ms);
  EXPECT_EQ(limit.Wait(start + 100ms), 100ms);
  EXPECT_EQ(limit.Wait(start + 1s), 0ms);
}

}  // namespace
}  // namespace io
