#include "estimator/fit/audit.h"

#include "tests/unit/support/nodes.h"

namespace estimator {
namespace {

using testing::_;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;

class AuditTest : public testing::Test {
 protected:
  std::vector<Finding> Observe(const snapshot::Snapshot& snapshot) {
    std::vector<Finding> findings;
    for (const Decision& decision : tracker_.Observe(std::make_shared<const snapshot::Snapshot>(snapshot)))
      findings.push_back(Check(decision).value());
    return findings;
  }
  std::vector<Finding> Observe(const TestNode& node) { return Observe(node.Description()); }

  std::vector<Finding> ObserveRejection(const TestNode& node, const TestPod& pod, const std::string& reason) {
    return Observe(TestNode(node).Reject(pod, reason));
  }

  static TestNode Split() { return TestNode(kSingleNuma).FreeCpus({5, 5}); }

  const TestPod small_{Guaranteed(5)};
  const TestPod large_{Guaranteed(6)};
  DecisionTracker tracker_;
};

TEST_F(AuditTest, JudgesAnAdmissionOnceAndNotThePodsThatWereThereBefore) {
  EXPECT_THAT(Observe(Split().Bind(small_)), IsEmpty());
  EXPECT_THAT(Observe(Split().Bind(small_)), IsEmpty());
  const TestNode after = Split().Run(small_, {Ids("3-7")});
  EXPECT_THAT(Observe(after), ElementsAre(FieldsAre("default/new", "", true, true, _)));
  EXPECT_THAT(Observe(after), IsEmpty());
}

TEST_F(AuditTest, ExplainsARejectionFromTheNodeAsItWas) {
  Observe(Split().Bind(large_));
  const auto findings = ObserveRejection(TestNode(kSingleNuma), large_, "TopologyAffinityError");
  ASSERT_THAT(findings, ElementsAre(FieldsAre("default/new", "TopologyAffinityError", true, true, _)));
  EXPECT_EQ(findings[0].answer.workloads.front().explanation->shortages.size(), 2U);
}

TEST_F(AuditTest, FindsADisagreementEitherWay) {
  Observe(Split().Bind(large_));
  EXPECT_THAT(Observe(Split().Run(large_, {Ids("3-7,11")})), ElementsAre(FieldsAre(_, "", false, true, _)));
  Observe(Split().Bind(small_));
  EXPECT_THAT(ObserveRejection(Split(), small_, "OutOfcpu"), ElementsAre(FieldsAre(_, "OutOfcpu", false, true, _)));
}

TEST_F(AuditTest, AllowsForAPodThatLeftBeforeTheKubeletDecided) {
  Observe(Split().Bind(large_));
  EXPECT_THAT(Observe(TestNode(kSingleNuma).FreeCpus({8, 5}).Run(large_, {Ids("0-5")})),
              ElementsAre(FieldsAre(_, "", true, true, _)));
}

TEST_F(AuditTest, ADisagreementUnderACaveatIsNotConclusive) {
  TestNode node = Split();
  node.spec.config.confirmed = false;
  Observe(TestNode(node).Bind(small_));
  EXPECT_THAT(ObserveRejection(node, small_, "OutOfcpu"), ElementsAre(FieldsAre(_, _, false, false, _)));
}

}  // namespace
}  // namespace estimator
