#include "cnr/upload/write_pacer.h"

#include <gtest/gtest.h>

namespace cnr {
namespace {

using namespace std::chrono_literals;

class WritePacerTest : public testing::Test {
 protected:
  void Write(Part part, bool creates = false) { pacer_.Accepted(pacer_.Begin(part, creates), now_); }

  void Update(Part part) {
    pacer_.DesiredChanged();
    pacer_.FoundRight(OtherPart(part));
    Write(part);
  }

  // How many repairs go before one has to wait.
  int RepairsLeft() {
    int repairs = 0;
    for (; pacer_.Wait(Part::kObject, now_) == 0s; ++repairs) Write(Part::kObject);
    return repairs;
  }

  Instant now_{1h};
  WritePacer pacer_;
};

TEST_F(WritePacerTest, TheFifthUpdateOfABurstWaitsAndRepairsDoNot) {
  for (int i = 0; i < 4; ++i) Update(Part::kObject);
  EXPECT_EQ(pacer_.Wait(Part::kObject, now_), 0s);
  pacer_.DesiredChanged();
  EXPECT_EQ(pacer_.Wait(Part::kObject, now_), 100ms);
  EXPECT_EQ(pacer_.Wait(Part::kObject, now_ + 100ms), 0s);
}

TEST_F(WritePacerTest, TheThirteenthRepairWaitsAndUpdatesDoNot) {
  EXPECT_EQ(RepairsLeft(), 12);
  EXPECT_EQ(pacer_.Wait(Part::kObject, now_), 5s);
  pacer_.DesiredChanged();
  EXPECT_EQ(pacer_.Wait(Part::kObject, now_), 0s);
}

TEST_F(WritePacerTest, TheStatusOfANewObjectDoesNotWait) {
  RepairsLeft();
  Write(Part::kObject, /*creates=*/true);
  EXPECT_EQ(pacer_.Wait(Part::kStatus, now_), 0s);
  pacer_.FoundRight(Part::kStatus);
  EXPECT_GT(pacer_.Wait(Part::kStatus, now_), 0s);
}

TEST_F(WritePacerTest, TheWriteThatCompletesAStatusUpdateDoesNotCount) {
  Update(Part::kStatus);
  EXPECT_EQ(RepairsLeft(), 13);
}

TEST_F(WritePacerTest, ARefusedUpdateStaysOneAndDoesNotCount) {
  pacer_.DesiredChanged();
  for (int i = 0; i < 10; ++i) pacer_.Refused(pacer_.Begin(Part::kStatus, /*creates=*/false));
  EXPECT_TRUE(pacer_.IsUpdate(Part::kStatus));
  EXPECT_EQ(pacer_.Wait(Part::kStatus, now_), 0s);
}

TEST_F(WritePacerTest, AChangeDuringAWriteIsAFurtherUpdate) {
  Update(Part::kStatus);
  EXPECT_FALSE(pacer_.IsUpdate(Part::kStatus));
  const WritePacer::Write write = pacer_.Begin(Part::kStatus, /*creates=*/false);
  pacer_.DesiredChanged();
  pacer_.Accepted(write, now_);
  EXPECT_TRUE(pacer_.IsUpdate(Part::kStatus));
}

}  // namespace
}  // namespace cnr
