#include "reporters/outside/plugin_link.h"

#include "reporters/contribution.h"
#include "tests/unit/reporters/outside/fake_plugins.h"
#include "tests/unit/support/values.h"

namespace reporters {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class PluginLinkTest : public testing::Test {
 protected:
  using State = PluginLink::State;

  PluginLinkTest() { plugin_.name = "cards"; }

  void Connect() {
    PluginLink::Handlers handlers{
        .on_registered = [this](const std::string& name) { heard_.push_back("registered " + name); },
        .on_content =
            [this](std::string_view message) { heard_.push_back(ParsePluginContent(message).labels.at("says")); },
        .on_alive = [this] { heard_.emplace_back("alive"); },
        .on_failure =
            [this](const Problem& problem) {
              heard_.push_back(problem.cause);
              last_problem_ = problem;
            }};
    link_.emplace(loop_, transport_, "/plugins/cards.sock", std::move(handlers));
    plugins_.Run();
  }

  void ConnectAndForget() {
    Connect();
    heard_.clear();
    plugin_.calls.clear();
  }

  FakeLoop loop_;
  FakeTransport transport_;
  FakePlugins plugins_{loop_, transport_};
  FakePlugin& plugin_ = plugins_.At("/plugins/cards.sock");
  std::vector<std::string> heard_;
  Problem last_problem_;
  std::optional<PluginLink> link_;
};

TEST_F(PluginLinkTest, RegistersAndThenStreamsAndPolls) {
  Connect();
  EXPECT_EQ(link_->state(), State::kReporting);
  EXPECT_THAT(plugin_.calls,
              ElementsAre("GetInfo", "NotifyRegistrationStatus", "ListAndWatchReportContent", "GetReportContent"));
  EXPECT_TRUE(plugin_.outcome.registered());
  plugin_.Send(Saying("streamed"));
  plugin_.content = Saying("polled");
  plugins_.Run(PluginLink::kPollInterval);
  EXPECT_THAT(heard_, ElementsAre("registered cards", "first", "streamed", "polled"));
}

TEST_F(PluginLinkTest, AsksTheEndpointThatThePluginNames) {
  plugin_.endpoint = "behind.sock";
  plugins_.At("/plugins/behind.sock").content = Saying("behind");
  Connect();
  EXPECT_THAT(heard_, ElementsAre("registered cards", "behind"));
}

TEST_F(PluginLinkTest, OnlyTheFourthUnansweredGreetingIsAFailure) {
  plugin_.alive = false;
  Connect();
  for (int i = 0; i < 100 && heard_.empty(); ++i) plugins_.Run(50ms);
  EXPECT_EQ(plugin_.CallsOf("GetInfo"), 4);
  EXPECT_THAT(heard_, ElementsAre("it does not answer GetInfo: connection refused"));
  EXPECT_EQ(link_->state(), State::kGreeting);
  plugin_.alive = true;
  plugins_.Run(3s);
  EXPECT_EQ(link_->state(), State::kReporting);
}

TEST_F(PluginLinkTest, ARefusedPluginIsToldWhyAndLeftAlone) {
  plugin_.name = "not a name";
  Connect();
  plugins_.Run(1min);
  EXPECT_EQ(link_->state(), State::kRefused);
  EXPECT_THAT(plugin_.calls, ElementsAre("GetInfo", "NotifyRegistrationStatus"));
  EXPECT_FALSE(plugin_.outcome.registered());
  EXPECT_THAT(plugin_.outcome.error(), HasSubstr("its name"));
  EXPECT_THAT(heard_, ElementsAre(plugin_.outcome.error()));
}

TEST_F(PluginLinkTest, AnotherAgentsPluginIsToldNothing) {
  plugin_.type = "DevicePlugin";
  Connect();
  plugins_.Run(1min);
  EXPECT_THAT(plugin_.calls, ElementsAre("GetInfo"));
  EXPECT_THAT(heard_, IsEmpty());
}

TEST_F(PluginLinkTest, APluginThatCannotBePolledIsStillSeenToLive) {
  plugin_.has_poll = false;
  Connect();
  plugins_.Run(PluginLink::kPollInterval);
  EXPECT_THAT(heard_, ElementsAre("registered cards", "first", "alive", "alive"));
}

TEST_F(PluginLinkTest, AMissingStreamIsAskedForOnce) {
  plugin_.has_stream = false;
  Connect();
  plugins_.Run(2 * PluginLink::kPollInterval);
  EXPECT_EQ(plugin_.CallsOf("ListAndWatchReportContent"), 1);
  EXPECT_THAT(heard_, ElementsAre("registered cards", "first", "first", "first"));
}

TEST_F(PluginLinkTest, APluginWithNeitherMethodFails) {
  plugin_.has_stream = false;
  plugin_.has_poll = false;
  Connect();
  EXPECT_THAT(heard_, Contains("it has neither of the two methods for reporting"));
}

TEST_F(PluginLinkTest, APluginThatOnlyStreamsIsSeenToLiveThoughEveryPollIsRefusedUnread) {
  plugin_.has_poll = false;
  plugin_.refuses_unread = true;
  ConnectAndForget();
  plugins_.Run(20 * PluginLink::kPollInterval);
  EXPECT_EQ(heard_, std::vector<std::string>(20, "alive"));
  EXPECT_EQ(plugin_.calls, std::vector<std::string>(20, "GetReportContent"));
}

TEST_F(PluginLinkTest, AStreamThatIsRefusedUnreadIsNoFailureAndIsAskedForUntilTheReasonIsHeard) {
  plugin_.has_stream = false;
  plugin_.refuses_unread = true;
  Connect();
  plugins_.Run(PluginLink::kPollInterval);
  plugin_.refuses_unread = false;
  plugins_.Run(2 * PluginLink::kPollInterval);
  EXPECT_EQ(plugin_.CallsOf("ListAndWatchReportContent"), 3);
  EXPECT_THAT(heard_, ElementsAre("registered cards", "first", "first", "first", "first"));
}

TEST_F(PluginLinkTest, APluginThatRefusesBothMethodsUnreadFailsUntilItStreams) {
  plugin_.has_stream = false;
  plugin_.has_poll = false;
  plugin_.refuses_unread = true;
  Connect();
  EXPECT_THAT(heard_, ElementsAre("registered cards", "it has neither of the two methods for reporting"));
  heard_.clear();
  plugin_.has_stream = true;
  plugins_.Run(PluginLink::kPollInterval);
  EXPECT_THAT(heard_, ElementsAre("first", "alive"));
}

TEST_F(PluginLinkTest, APollThatWasRefusedUnreadCountsAgainOnceItServes) {
  plugin_.has_poll = false;
  plugin_.refuses_unread = true;
  ConnectAndForget();
  plugin_.has_poll = true;
  plugins_.Run(PluginLink::kPollInterval);
  plugin_.stream->Reply(FakePlugin::Success(""));
  EXPECT_THAT(heard_, ElementsAre("first"));
  EXPECT_EQ(link_->state(), State::kReporting);
}

TEST_F(PluginLinkTest, APollThatHasServedFailsWhenItIsRefusedUnread) {
  ConnectAndForget();
  plugin_.has_poll = false;
  plugin_.refuses_unread = true;
  plugins_.Run(PluginLink::kPollInterval);
  EXPECT_THAT(heard_, ElementsAre("it does not answer GetReportContent: refused unread"));
}

TEST_F(PluginLinkTest, APollHasServedThoughTheStreamOvertookItsAnswer) {
  plugin_.streams_at_once = true;
  Connect();
  plugin_.polls_overloaded = true;
  plugin_.refuses_unread = true;
  plugins_.Run(PluginLink::kPollInterval);
  EXPECT_THAT(heard_, ElementsAre("registered cards", "first", "it does not answer GetReportContent: refused unread"));
}

TEST_F(PluginLinkTest, AnOverloadedPluginStaysFailedOnceItsReasonHasBeenHeard) {
  plugin_.streams_at_once = true;
  plugin_.polls_overloaded = true;
  plugin_.refuses_unread = true;
  ConnectAndForget();
  for (const bool unread : {false, true, false}) {
    plugin_.refuses_unread = unread;
    plugins_.Run(PluginLink::kPollInterval);
  }
  EXPECT_THAT(heard_, ElementsAre(HasSubstr("gRPC status 8"), HasSubstr("refused unread"), HasSubstr("gRPC status 8")));
}

TEST_F(PluginLinkTest, APluginThatOnlyStreamsRecoversFromPollsThatFailedFromTheStart) {
  plugin_.has_poll = false;
  plugin_.polls_overloaded = true;
  ConnectAndForget();
  plugins_.Run(PluginLink::kPollInterval);
  plugin_.polls_overloaded = false;
  plugins_.Run(2 * PluginLink::kPollInterval);
  EXPECT_THAT(heard_, ElementsAre(HasSubstr("gRPC status 8"), "first", "alive"));
}

TEST_F(PluginLinkTest, AStreamThatHasServedFailsWhenItIsRefusedUnread) {
  ConnectAndForget();
  plugin_.Send(Saying("streamed"));
  plugin_.stream->Reply(FakePlugin::Success(""));
  plugin_.has_stream = false;
  plugin_.refuses_unread = true;
  plugins_.Run(PluginLink::kPollInterval);
  EXPECT_THAT(heard_, ElementsAre("streamed", "its stream has broken off"));
}

TEST_F(PluginLinkTest, AStreamThatEndsIsOpenedAgainAndOneThatBreaksStartsOver) {
  ConnectAndForget();
  plugin_.stream->Reply(FakePlugin::Success(""));
  plugins_.Run(PluginLink::kPollInterval);
  EXPECT_THAT(plugin_.calls, ElementsAre("ListAndWatchReportContent", "GetReportContent"));
  plugin_.stream->Reply({.failure = "connection reset"});
  EXPECT_EQ(link_->state(), State::kGreeting);
  plugins_.Run(1s);
  EXPECT_THAT(heard_, ElementsAre("first", "its stream has broken off", "registered cards", "first"));
}

TEST_F(PluginLinkTest, AFloodIsCutOffForHalfAMinute) {
  ConnectAndForget();
  for (int i = 0; i < 1000 && plugin_.Streaming(); ++i) plugin_.Send(Saying("again"));
  EXPECT_EQ(heard_.size(), 401);
  EXPECT_EQ(last_problem_, (Problem{"it floods its stream", "send a few messages a second at most"}));
  plugins_.Run(29s);
  EXPECT_THAT(plugin_.calls, IsEmpty());
  plugins_.Run(1s);
  EXPECT_EQ(link_->state(), State::kReporting);
}

TEST_F(PluginLinkTest, StandsByInSilenceUntilRestarted) {
  ConnectAndForget();
  link_->StandBy();
  plugins_.Run(1min);
  EXPECT_FALSE(plugin_.Streaming());
  EXPECT_THAT(plugin_.calls, IsEmpty());
  link_->Restart();
  plugins_.Run();
  EXPECT_THAT(heard_, ElementsAre("registered cards", "first"));
}

TEST(PluginStreamReader, GivesTheNewestWholeMessage) {
  const std::string bytes = FakePlugin::Framed("one") + FakePlugin::Framed("two") + FakePlugin::Framed("three");
  const Instant now(1h);
  PluginStreamReader reader;
  EXPECT_EQ(reader.Add(bytes.substr(0, 3), now), std::nullopt);
  EXPECT_EQ(reader.Add(bytes.substr(3, 16), now), "two");
  EXPECT_EQ(reader.Add(bytes.substr(19), now), "three");
}

TEST(PluginStreamReader, ALargeMessageCountsAsSeveral) {
  const std::string large = FakePlugin::Framed(std::string(kMaxOutsideBytes, 'x'));
  const Instant now(1h);
  PluginStreamReader reader;
  for (int i = 0; i < 20; ++i) reader.Add(large, now);
  EXPECT_THAT(FailureOf([&] { reader.Add(large, now); }), HasSubstr("floods"));
}

}  // namespace
}  // namespace reporters
