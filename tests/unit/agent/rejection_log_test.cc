#include "agent/rejection_log.h"

#include "agent/event_writer.h"
#include "tests/unit/support/fakes.h"

namespace agent {
namespace {

using std::chrono::seconds;
using testing::ElementsAre;
using testing::Pair;

class RejectionLogTest : public testing::Test {
 protected:
  RejectionLogTest() {
    SetUpLog(Severity::kInfo, /*json=*/false);
    log_.Observe(node_);
  }

  void Reject(const std::string& controller, const std::string& reason = "TopologyAffinityError") {
    const std::string name = fmt::format("pod-{}", node_.pods.size());
    const kube::Pod pod{
        .name_space = "default", .name = name, .uid = name, .controller = controller, .rejection = reason};
    node_.pods.push_back(std::make_shared<const kube::Pod>(pod));
    log_.Observe(node_);
    log_.Explain(pod, reason, {.explanation = "short", .log_line = "rejected", .severity = Severity::kDebug});
  }

  FakeLoop loop_;
  snapshot::Snapshot node_;
  std::vector<kube::RejectionEvent> told_;
  RejectionLog log_{loop_, [this](const kube::RejectionEvent& event, bool /*first*/) { told_.push_back(event); }};
};

TEST_F(RejectionLogTest, AStormIsToldAtGrowingIntervalsAndEndsWithItsWholeCount) {
  for (int i = 0; i < 600; ++i) {
    Reject("ReplicaSet/web");
    loop_.Advance(Duration(100));
  }
  loop_.Advance(seconds(10));
  EXPECT_EQ(told_.size(), 10);
  EXPECT_EQ(told_.front().count, 1);
  EXPECT_EQ(told_.back().count, 600);
  EXPECT_EQ(told_.back().pod, "pod-599");
  EXPECT_EQ(NameOf(told_.back()), NameOf(told_.front()));
}

TEST_F(RejectionLogTest, EachOwnerAndReasonHasItsOwnEvent) {
  Reject("ReplicaSet/web");
  Reject("ReplicaSet/web", "OutOfcpu");
  Reject("Job/batch");
  EXPECT_EQ(told_.size(), 3);
  EXPECT_THAT(log_.Summary().by_reason, ElementsAre(Pair("OutOfcpu", 1), Pair("TopologyAffinityError", 2)));
}

TEST_F(RejectionLogTest, PodsWithoutAnOwnerAreBoundedTogetherAndSoAreTheReasons) {
  for (int i = 0; i < 1000; ++i) Reject("", fmt::format("OutOfexample.com/r{}", i));
  EXPECT_EQ(told_.size(), 25);
  for (int i = 0; i < 1000; ++i) loop_.Advance(seconds(1));
  EXPECT_EQ(told_.size(), 25 + RejectionLog::kMostGroups);
  EXPECT_EQ(log_.Summary().by_reason.at("Other"), 1000 - RejectionLog::kMostReasons);
}

TEST_F(RejectionLogTest, PodsThatWereRejectedBeforeTheAgentStartedAreNoNews) {
  Reject("ReplicaSet/web");
  RejectionLog restarted(loop_, nullptr);
  EXPECT_FALSE(restarted.Observe(node_));
  EXPECT_TRUE(restarted.Summary().by_reason.empty());
}

class EventWriterTest : public testing::Test {
 protected:
  // Returns the method of the request that it answers.
  std::string Answer(long status) {
    loop_.Advance(seconds(5));
    loop_.Advance();
    Exchange& exchange = transport_.sent.at(answered_++);
    exchange.Reply({.status = status, .body = "{}"});
    return exchange.request.method;
  }

  FakeLoop loop_;
  FakeTransport transport_;
  kube::ApiClient client_{loop_, transport_, {.server = "https://api.test"}};
  size_t answered_ = 0;
  Problem problem_;
  EventWriter writer_{loop_, client_, [this](const Problem& problem) { problem_ = problem; }};
};

TEST_F(EventWriterTest, MakesAnewAnEventThatHasExpiredAndOutlastsABusyServer) {
  writer_.Write({.name_space = "default"}, /*is_new=*/false);
  EXPECT_THAT((std::vector{Answer(404), Answer(429), Answer(409), Answer(200)}),
              ElementsAre("PATCH", "POST", "POST", "PATCH"));
  EXPECT_TRUE(problem_.empty());
}

TEST_F(EventWriterTest, DoesNotRepeatWhatIsForbidden) {
  writer_.Write({.name_space = "default"}, /*is_new=*/true);
  Answer(403);
  loop_.Advance(seconds(60));
  EXPECT_EQ(transport_.sent.size(), 1);
  EXPECT_THAT(problem_.Text(), testing::HasSubstr("cannot create events"));
}

}  // namespace
}  // namespace agent
