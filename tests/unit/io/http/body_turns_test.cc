#include "io/http/body_turns.h"

#include <gtest/gtest.h>

namespace io {
namespace {

class BodyTurnsTest : public testing::Test {
 protected:
  static constexpr ClientId kFirst{1};
  static constexpr ClientId kSecond{2};
  static constexpr ClientId kThird{3};
  static constexpr ClientId kFourth{4};
  static constexpr Instant kStart{};
  static constexpr Duration kTurn{2000};

  // Both turns are taken, the second a millisecond after the first.
  BodyTurnsTest() {
    turns_.Ask(kFirst);
    turns_.Ask(kSecond);
    EXPECT_EQ(turns_.GrantNext(kStart), kFirst);
    EXPECT_EQ(turns_.GrantNext(kStart + Duration(1)), kSecond);
  }

  BodyTurns turns_{{.large_bodies = 2, .longest_turn = kTurn}};
};

TEST_F(BodyTurnsTest, AFreedTurnGoesToWhoAskedFirst) {
  turns_.Ask(kFourth);
  turns_.Ask(kThird);
  EXPECT_EQ(turns_.GrantNext(kStart), std::nullopt);
  turns_.Leave(kSecond);
  EXPECT_EQ(turns_.GrantNext(kStart), kFourth);
  EXPECT_EQ(turns_.GrantNext(kStart), std::nullopt);
}

TEST_F(BodyTurnsTest, OneThatLeavesTheLineGetsNoTurn) {
  turns_.Ask(kThird);
  turns_.Leave(kThird);
  turns_.Leave(kFirst);
  EXPECT_EQ(turns_.GrantNext(kStart), std::nullopt);
}

TEST_F(BodyTurnsTest, TheLongestSenderMustGiveWayOnlyWhileAnotherWaits) {
  EXPECT_FALSE(turns_.NextDismissal());
  turns_.Ask(kThird);
  EXPECT_EQ(turns_.NextDismissal().value().client, kFirst);
  EXPECT_EQ(turns_.NextDismissal().value().due, kStart + kTurn);
}

TEST_F(BodyTurnsTest, OneThatHasSentItsBodyKeepsItsTurnAndIsNeverDismissed) {
  turns_.Ask(kThird);
  turns_.FinishSending(kFirst);
  EXPECT_EQ(turns_.NextDismissal().value().client, kSecond);
  turns_.FinishSending(kSecond);
  EXPECT_FALSE(turns_.NextDismissal());
  EXPECT_EQ(turns_.GrantNext(kStart), std::nullopt);
}

}  // namespace
}  // namespace io
