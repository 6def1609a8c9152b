#include "base/text.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace {

using namespace std::string_view_literals;

TEST(Printable, EscapesWhatSteersATerminal) {
  EXPECT_EQ(Printable("a\nb\x1b[2J\x7f"), R"(a\x0ab\x1b[2J\x7f)");
  EXPECT_EQ(Printable("a\0z"sv), R"(a\x00z)");
  EXPECT_EQ(Printable("\xc2\x9b[m"), R"(\u009b[m)");
  EXPECT_EQ(Printable("a\u2028\u202ez\u202c"), R"(a\u2028\u202ez\u202c)");
}

TEST(Printable, KeepsOtherCharacters) { EXPECT_EQ(Printable("größe £ ├─ 节点"), "größe £ ├─ 节点"); }

TEST(Excerpt, MarksACut) {
  EXPECT_EQ(Excerpt("abcd", 4), "abcd");
  EXPECT_EQ(Excerpt("abcde", 4), "abcd...");
}

TEST(Excerpt, CutsBetweenCharacters) {
  EXPECT_EQ(Excerpt("a节点", 3), "a...");
  EXPECT_EQ(Excerpt("a节点", 4), "a节...");
}

TEST(Split, TrimsAndDropsEmptyPieces) { EXPECT_THAT(Split(" a,, b \n,\0"sv, ','), testing::ElementsAre("a", "b")); }

TEST(ParseInteger, TakesOnlyAWholeNumberThatFits) {
  EXPECT_EQ(ParseInteger<int>("-12"), -12);
  EXPECT_EQ(ParseInteger<int>("ff", 16), 255);
  for (const char* text : {"", "1x", " 1", "-1", "256"}) EXPECT_EQ(ParseInteger<uint8_t>(text), std::nullopt) << text;
}

}  // namespace
