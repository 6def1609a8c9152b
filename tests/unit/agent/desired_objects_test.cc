#include "agent/desired_objects.h"

#include "reporters/builtin/reporter.h"
#include "tests/unit/support/nodes.h"

namespace agent {
namespace {

using namespace std::chrono_literals;

class DesiredObjectsTest : public testing::Test {
 protected:
  DesiredObjectsTest() { node_.node.value().uid = "node-uid"; }

  DesiredCnr CnrAfter(const DesiredCnr& last, WallTime now, const cnr::Condition& ready = RunningCondition()) {
    return NextCnr(last, composer_.Compose(node_), ready, node_, now);
  }

  std::shared_ptr<const cnr::DesiredObject> NrtAfter(const std::shared_ptr<const cnr::DesiredObject>& last) {
    composer_.Compose(node_);
    return NextNrt(last, composer_.outcomes(), node_, cnr::InformerMode::kShared);
  }

  void RunAPod() { node_.kubelet = TestNode(kSingleNuma).FreeCpus({5, 8}).Description().kubelet; }

  snapshot::Snapshot node_ = TestNode(kSingleNuma).Description();
  reporters::Composer composer_{{reporters::BuiltIn().begin(), reporters::BuiltIn().end()}};
  const WallTime start_{1000h};
};

TEST_F(DesiredObjectsTest, TheCnrIsTheSameObjectUntilSomethingChanges) {
  const DesiredCnr first = CnrAfter({}, start_);
  EXPECT_EQ(first.object->node_uid, "node-uid");
  EXPECT_EQ(CnrAfter(first, start_ + 1h).object, first.object);
  RunAPod();
  EXPECT_NE(CnrAfter(first, start_ + 1h).object->object, first.object->object);
}

TEST_F(DesiredObjectsTest, ANodeThatWasMadeAgainOwnsTheCnr) {
  const DesiredCnr first = CnrAfter({}, start_);
  node_.node.value().uid = "new-uid";
  EXPECT_EQ(CnrAfter(first, start_).object->node_uid, "new-uid");
}

TEST_F(DesiredObjectsTest, OnlyAConditionThatChangesGetsANewTime) {
  const DesiredCnr first = CnrAfter({}, start_);
  const DesiredCnr stopped = CnrAfter(first, start_ + 1h, StoppedCondition());
  ASSERT_GT(stopped.report->conditions.size(), 1);
  for (const auto& [type, condition] : stopped.report->conditions)
    EXPECT_EQ(condition.changed_at, FormatTime(type == "AgentReady" ? start_ + 1h : start_)) << type;
}

TEST_F(DesiredObjectsTest, TheNrtFollowsTheKubeletButStandsWhileThatFails) {
  const auto first = NrtAfter(nullptr);
  ASSERT_NE(first, nullptr);
  EXPECT_EQ(NrtAfter(first), first);
  RunAPod();
  node_.sources = {{snapshot::Source::kKubelet, {.error = {"no socket"}, .last_success = start_}}};
  EXPECT_EQ(NrtAfter(first), first);
  node_.sources = {{snapshot::Source::kKubelet, {.last_success = start_}}};
  EXPECT_NE(NrtAfter(first)->object, first->object);
}

TEST_F(DesiredObjectsTest, ThereIsNoNrtWithoutANodeToOwnIt) {
  const auto first = NrtAfter(nullptr);
  node_.node.reset();
  EXPECT_EQ(NrtAfter(first), nullptr);
}

}  // namespace
}  // namespace agent
