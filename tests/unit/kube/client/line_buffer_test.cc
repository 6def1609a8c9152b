#include "kube/client/line_buffer.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace kube {
namespace {

TEST(LineBufferTest, HandsOverALineOnlyWhenItHasEnded) {
  LineBuffer lines;
  EXPECT_THAT(lines.Add("on"), testing::IsEmpty());
  EXPECT_EQ(lines.unfinished_bytes(), 2);
  EXPECT_THAT(lines.Add("e\n\ntwo\nt"), testing::ElementsAre("one", "", "two"));
  EXPECT_THAT(lines.Add(""), testing::IsEmpty());
  EXPECT_THAT(lines.Add("hree\n"), testing::ElementsAre("three"));
  EXPECT_EQ(lines.unfinished_bytes(), 0);
}

}  // namespace
}  // namespace kube
