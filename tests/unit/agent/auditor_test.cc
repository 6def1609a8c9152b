#include "agent/auditor.h"

#include "tests/unit/support/fakes.h"
#include "tests/unit/support/nodes.h"

namespace agent {
namespace {

using testing::FieldsAre;

class AuditorTest : public testing::Test {
 protected:
  void Observe(const TestNode& node) {
    auditor_.Observe(std::make_shared<const snapshot::Snapshot>(node.Description()));
  }

  static TestNode Split() { return TestNode(kSingleNuma).FreeCpus({5, 5}); }

  const TestPod small_{Guaranteed(5)};
  const TestPod large_{Guaranteed(6)};
  FakeLoop loop_;
  AuditCounts counts_;
  Auditor auditor_{loop_,
                   {.on_counts = [this](const AuditCounts& counts) { counts_ = counts; },
                    .on_rejections = [](const RejectionSummary&) {},
                    .on_event = [](const kube::RejectionEvent&, bool) {}}};
};

TEST_F(AuditorTest, LeavesTheModelToTheBackground) {
  Observe(Split().Bind(small_));
  Observe(Split().Run(small_, {Ids("3-7")}));
  EXPECT_EQ(counts_.checked, 0);
  loop_.Advance();
  EXPECT_THAT(counts_, FieldsAre(1, 0, 0));
}

TEST_F(AuditorTest, CountsDisagreementsApartFromThoseThatACaveatForetold) {
  Observe(Split().Bind(large_));
  Observe(Split().Run(large_, {Ids("3-7,11")}));
  TestNode unconfirmed = Split();
  unconfirmed.spec.config.confirmed = false;
  for (int times = 0; times < 2; ++times) {
    Observe(TestNode(unconfirmed).Bind(small_));
    Observe(TestNode(unconfirmed).Reject(small_, "OutOfcpu"));
  }
  loop_.Advance();
  EXPECT_THAT(counts_, FieldsAre(3, 1, 2));
}

TEST_F(AuditorTest, InAStormItKeepsABoundedNumberWaitingAndThenGoesOn) {
  const TestNode bound = Split().Bind(small_);
  const TestNode running = Split().Run(small_, {Ids("3-7")});
  for (size_t times = 0; times < Auditor::kMaxWaiting + 10; ++times) {
    Observe(bound);
    Observe(running);
  }
  loop_.Advance();
  EXPECT_EQ(counts_.checked, Auditor::kMaxWaiting + 1) << "one was under way";
  Observe(bound);
  Observe(running);
  loop_.Advance();
  EXPECT_EQ(counts_.checked, Auditor::kMaxWaiting + 2);
}

}  // namespace
}  // namespace agent
