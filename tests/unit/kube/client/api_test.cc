#include <fmt/format.h>

#include <set>

#include "kube/client/client.h"
#include "kube/client/watch.h"
#include "tests/unit/support/fakes.h"
#include "tests/unit/support/temp_folder.h"
#include "tests/unit/support/values.h"

namespace kube {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::Contains;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::EndsWith;
using testing::Ge;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Le;
using testing::Not;
using testing::StartsWith;

class ApiClientTest : public testing::Test {
 protected:
  void Get(ApiClient& client) {
    const io::Pending call = client.Send({.url = "/version"}, [&](io::HttpReply reply) { reply_ = std::move(reply); });
    loop_.Advance();
  }

  TempFolder folder_;
  FakeLoop loop_;
  FakeTransport transport_;
  io::HttpReply reply_;
};

TEST_F(ApiClientTest, SendsCredentialsAndAuthorities) {
  ApiClient client(loop_, transport_,
                   {.server = "https://api.test/prefix",
                    .authorities = {"ca"},
                    .token = {"abc"},
                    .certificate = {"cert"},
                    .key = {"key"}});
  Get(client);
  const io::HttpRequest& request = transport_.Last().request;
  EXPECT_EQ(request.url, "https://api.test/prefix/version");
  EXPECT_THAT(request.headers, Contains("Authorization: Bearer abc"));
  EXPECT_EQ(request.tls.authorities, "ca");
  EXPECT_EQ(request.tls.certificate, "cert");
  EXPECT_EQ(request.tls.key, "key");
}

TEST_F(ApiClientTest, TheEnvironmentsProxyIsNeverUsedForLoopback) {
  const auto proxy_for = [&](Cluster cluster) {
    ApiClient client(loop_, transport_, std::move(cluster));
    Get(client);
    return transport_.Last().request.proxy;
  };
  for (const char* host : {"localhost", "LocalHost:6443", "127.3.2.1:6443/path", "[::1]:6443", "[::ffff:127.0.0.1]"})
    EXPECT_EQ(proxy_for({.server = std::string("https://") + host, .server_name = "api.test"}), "") << host;
  for (const char* host : {"api.test", "127.example.test", "192.0.2.1", "[2001:db8::1]"})
    EXPECT_EQ(proxy_for({.server = std::string("https://") + host}), std::nullopt) << host;
  EXPECT_EQ(proxy_for({.server = "https://localhost", .proxy = "socks5://tunnel.test"}), "socks5://tunnel.test");
}

TEST_F(ApiClientTest, PicksUpARotatedToken) {
  ApiClient client(loop_, transport_,
                   {.server = "https://api.test", .token = {.file = folder_.Write("token", "old\n")}});
  Get(client);
  EXPECT_THAT(transport_.Last().request.headers, Contains("Authorization: Bearer old"));
  folder_.Write("token", "new\n");
  Get(client);
  EXPECT_THAT(transport_.Last().request.headers, Contains("Authorization: Bearer new"));
}

TEST_F(ApiClientTest, SendsNothingWithoutUsableCredentials) {
  const Path absent = folder_.path() / "absent";
  const std::vector<std::pair<Cluster, std::string>> cases = {
      {{.token = {.file = absent}}, "absent"},
      {{.token = {"hunter2\r\nX-Other: 1"}}, "control character"},
      {{.authorities = {.file = folder_.Write("empty.crt", "")}}, "holds no certificate"},
      {{.exec = ExecPlugin{.command = {{absent.string()}}, .install_hint = "Install it."}}, "Install it."},
  };
  for (const auto& [cluster, cause] : cases) {
    ApiClient client(loop_, transport_, cluster);
    Get(client);
    EXPECT_THAT(client.Explain(reply_, "get", kNodes).Text(), AllOf(HasSubstr(cause), Not(HasSubstr("hunter2"))));
  }
  EXPECT_EQ(transport_.sent.size(), 0);
}

TEST_F(ApiClientTest, DialsTheServerButVerifiesTheGivenName) {
  for (const std::string host : {"192.0.2.1", "[2001:db8::1]"}) {
    ApiClient client(loop_, transport_, {.server = "https://" + host + ":6443", .server_name = "api.test"});
    Get(client);
    EXPECT_EQ(transport_.Last().request.url, "https://api.test:6443/version");
    EXPECT_EQ(transport_.Last().request.dial_host, host);
  }
}

TEST_F(ApiClientTest, ExplainsEachFailureWithItsFix) {
  const ApiClient client(loop_, transport_, {.server = "https://api.test"});
  const std::vector<std::pair<io::HttpReply, std::string>> cases = {
      {{.failure = "refused"}, "cannot reach the API server at https://api.test: refused"},
      {{.failure = "unknown issuer", .untrusted = true}, "certificate-authority"},
      {{.status = 401}, "renew"},
      {{.status = 403, .body = R"({"message": "things is forbidden: User \"bob\" cannot list resource"})"},
       "RBAC forbids user \"bob\" to list things.example.com"},
      {{.status = 404, .body = "404 page not found"}, "the CRD things.example.com is not installed; apply it"},
      {{.status = 500, .body = R"({"message": "etcd is down"})"}, "500: etcd is down"},
      {{.status = 502, .body = "<html>Bad Gateway</html>"}, "Bad Gateway"},
  };
  for (const auto& [reply, text] : cases) {
    EXPECT_THAT(client.Explain(reply, "list", {"example.com", "v1", "things", "apply it"}).Text(), HasSubstr(text));
  }
}

TEST_F(ApiClientTest, KeepsTheFixApartFromACauseThatHoldsASemicolon) {
  const ApiClient client(loop_, transport_, {.server = "https://api.test"});
  EXPECT_EQ(client.Explain({.status = 500, .body = "one; two"}, "list", kPods).fix, "");
  EXPECT_EQ(client.Explain({.failure = "one; two"}, "list", kPods).fix,
            "check that it runs and that this address is right");
}

TEST_F(ApiClientTest, MissingCredentialsAreNotTakenForAnUnreachableServer) {
  ApiClient client(loop_, transport_, {.token = {.file = folder_.path() / "absent"}});
  Get(client);
  const Problem problem = client.Explain(reply_, "get", kNodes);
  EXPECT_THAT(problem.cause, StartsWith("cannot get credentials: "));
  EXPECT_EQ(problem.fix, "check the kubeconfig or service account");
}

std::string Event(std::string_view type, std::string_view name, int version) {
  return fmt::format(R"({{"type":"{}","object":{{"metadata":{{"name":"{}","resourceVersion":"{}"}}}}}})", type, name,
                     version) +
         "\n";
}

std::string NameOf(JsonView object) { return object["metadata"]["name"].String(); }

class WatchTest : public testing::Test {
 protected:
  WatchTest() { loop_.Advance(); }

  Watch::Handlers Handlers() {
    Watch::Handlers handlers;
    handlers.read_list = [this](const Watch::Items& items) -> Watch::Reaction {
      const Json first = Json::Parse(items.at(0));
      return [this, name = NameOf(first.View())] { seen_.push_back("list " + name); };
    };
    handlers.read_event = [this](JsonView object, bool deleted) -> Watch::Reaction {
      return [this, deleted, name = NameOf(object)] { seen_.push_back((deleted ? "delete " : "put ") + name); };
    };
    handlers.on_health = [this] { ++health_changes_; };
    return handlers;
  }

  const std::string& Url() { return transport_.Last().request.url; }

  void Reply(io::HttpReply reply) {
    transport_.Last().Reply(std::move(reply));
    loop_.Advance();
  }

  // Answers the list with one pod, and opens the watch that follows.
  void List(std::string_view name = "first", int version = 10) {
    Reply({.status = 200,
           .body = fmt::format(R"({{"metadata":{{"resourceVersion":"{}"}},"items":[{{"metadata":{{"name":"{}"}}}}]}})",
                               version, name)});
    transport_.Last().Stream("");
  }

  void ExpectFreshList() {
    loop_.Skip();
    EXPECT_EQ(Url(), "https://api.test/api/v1/pods?fieldSelector=spec.nodeName%3Dworker");
    List("again", 50);
    EXPECT_THAT(seen_, ElementsAre("list first", "list again"));
    EXPECT_THAT(Url(), EndsWith("resourceVersion=50"));
    loop_.Advance(1s);
    EXPECT_TRUE(watch_.health().Good());
  }

  FakeLoop loop_;
  FakeTransport transport_;
  ApiClient client_{loop_, transport_, {.server = "https://api.test"}};
  std::vector<std::string> seen_;
  int health_changes_ = 0;
  Watch watch_{loop_, client_, kPods, "spec.nodeName=worker", Handlers()};
};

TEST_F(WatchTest, GoesFromListingThroughOpeningToStreamingAndWaitsAfterEachEnd) {
  EXPECT_EQ(watch_.state(), Watch::State::kListing);
  Reply({.failure = "refused"});
  EXPECT_EQ(watch_.state(), Watch::State::kWaiting);
  loop_.Skip();
  EXPECT_EQ(watch_.state(), Watch::State::kListing);
  List();
  EXPECT_EQ(watch_.state(), Watch::State::kStreaming);
  Reply({.status = 200});
  EXPECT_EQ(watch_.state(), Watch::State::kWaiting);
  loop_.Skip();
  EXPECT_EQ(watch_.state(), Watch::State::kOpening);
  Reply({.status = 504});
  loop_.Skip();
  EXPECT_EQ(watch_.state(), Watch::State::kListing);
}

TEST_F(WatchTest, ListsOnceAndThenOnlyWatches) {
  EXPECT_THAT(Url(), AllOf(StartsWith("https://api.test/api/v1/pods?fieldSelector=spec.nodeName%3Dworker"),
                           Not(HasSubstr("watch"))));
  List();
  EXPECT_THAT(Url(), AllOf(HasSubstr("fieldSelector=spec.nodeName%3Dworker"), HasSubstr("&watch=true"),
                           HasSubstr("&allowWatchBookmarks=true"), EndsWith("&resourceVersion=10"),
                           ContainsRegex("timeoutSeconds=([345][0-9][0-9]|600)&")));
  transport_.Last().Stream(Event("ADDED", "a", 11) + Event("MODIFIED", "a", 12) + Event("DELETED", "a", 13));
  loop_.Advance(10min);
  EXPECT_THAT(seen_, ElementsAre("list first", "put a", "put a", "delete a"));
  EXPECT_EQ(transport_.sent.size(), 2);
  EXPECT_TRUE(watch_.health().Good());
}

TEST_F(WatchTest, JoinsEventsThatAreSplitAnywhere) {
  List();
  const std::string events = Event("ADDED", "a", 11) + Event("DELETED", "b", 12);
  for (size_t cut = 0; cut <= events.size(); ++cut) {
    seen_.clear();
    transport_.Last().Stream(events.substr(0, cut));
    transport_.Last().Stream(events.substr(cut));
    ASSERT_THAT(seen_, ElementsAre("put a", "delete b")) << cut;
  }
}

TEST_F(WatchTest, ResumesFromABookmark) {
  List();
  transport_.Last().Stream(Event("BOOKMARK", "", 42));
  Reply({.status = 200});
  loop_.Skip();
  EXPECT_THAT(Url(), AllOf(HasSubstr("watch=true"), EndsWith("resourceVersion=42")));
  EXPECT_THAT(seen_, ElementsAre("list first"));
  EXPECT_TRUE(watch_.health().Good());
}

TEST_F(WatchTest, DropsHalfAnEventWhenTheConnectionBreaks) {
  List();
  transport_.Last().Stream(Event("ADDED", "a", 11) + Event("ADDED", "b", 12).substr(0, 20));
  Reply({.failure = "reset"});
  loop_.Skip();
  EXPECT_THAT(Url(), EndsWith("resourceVersion=11"));
  transport_.Last().Stream(Event("ADDED", "b", 12));
  EXPECT_THAT(seen_, ElementsAre("list first", "put a", "put b"));
}

TEST_F(WatchTest, ListsAgainAfterAGoneStatus) {
  List();
  Reply({.status = 200});
  loop_.Skip();
  Reply({.status = 410});
  EXPECT_TRUE(watch_.health().Good());
  ExpectFreshList();
}

TEST_F(WatchTest, ListsAgainAfterAGoneEvent) {
  List();
  transport_.Last().Stream(R"({"type":"ERROR","object":{"kind":"Status","code":410}})" +
                           ("\n" + Event("ADDED", "a", 11)));
  EXPECT_FALSE(transport_.Last().open);
  ExpectFreshList();
}

std::string ErrorEvent(int code, int retry_after = 0) {
  return fmt::format(R"({{"type":"ERROR","object":{{"code":{},"message":"no","details":{{"retryAfterSeconds":{}}}}}}})",
                     code, retry_after) +
         "\n";
}

TEST_F(WatchTest, ResumesWithoutAListAfterAPassingErrorEvent) {
  List();
  for (int version = 11; version < 20; ++version) {
    transport_.Last().Stream(Event("ADDED", "a", version) + ErrorEvent(500));
    loop_.Skip();
    EXPECT_THAT(Url(), AllOf(HasSubstr("watch=true"), EndsWith(fmt::format("resourceVersion={}", version))));
    transport_.Last().Stream("");
    loop_.Advance(1s);
  }
  EXPECT_EQ(health_changes_, 1);
}

TEST_F(WatchTest, LastingErrorEventsAreOneFailureThoughEachWatchOpens) {
  List();
  for (int i = 0; i < 10; ++i) {
    transport_.Last().Stream(ErrorEvent(500));
    loop_.Skip();
    if (i < 2) {
      transport_.Last().Stream("");
    } else {
      List();
    }
  }
  EXPECT_THAT(watch_.health().error.Text(), HasSubstr("answered 500: no"));
  EXPECT_EQ(health_changes_, 2);
  loop_.Advance(1s);
  EXPECT_TRUE(watch_.health().Good());
}

TEST_F(WatchTest, ErrorEventsThatComeLateAreLastingToo) {
  List();
  for (int i = 0; i < 10; ++i) {
    loop_.Advance(20s);
    transport_.Last().Stream(ErrorEvent(500));
    loop_.Skip();
    if (i < 2) {
      transport_.Last().Stream("");
    } else {
      List();
    }
  }
  EXPECT_THAT(watch_.health().error.Text(), HasSubstr("answered 500: no"));
  EXPECT_EQ(health_changes_, 2);
  loop_.Advance(41s);
  EXPECT_TRUE(watch_.health().Good());
}

TEST_F(WatchTest, AThrottlingEventIsObeyedAndNeverCostsAList) {
  List();
  for (int i = 0; i < 5; ++i) {
    transport_.Last().Stream(ErrorEvent(429, 20));
    EXPECT_GE(loop_.Skip(), 20s);
    EXPECT_THAT(Url(), HasSubstr("watch=true"));
  }
  EXPECT_THAT(watch_.health().error.Text(), HasSubstr("overloaded"));
}

TEST_F(WatchTest, AnErrorEventEndsAHealthyWatchsBackoffToo) {
  for (int i = 0; i < 10; ++i) {
    Reply({.failure = "refused"});
    loop_.Skip();
  }
  List();
  loop_.Advance(1min);
  transport_.Last().Stream(ErrorEvent(410));
  EXPECT_LE(loop_.Skip(), 200ms);
}

TEST_F(WatchTest, ListsAgainAfterAnUnreadableEvent) {
  List();
  transport_.Last().Stream("<html>\n");
  EXPECT_THAT(watch_.health().error.Text(), HasSubstr("cannot read an event about pods"));
  ExpectFreshList();
}

TEST_F(WatchTest, AListWithoutAVersionIsAFailureAndNotEmpty) {
  Reply({.status = 200, .body = "{}"});
  EXPECT_THAT(watch_.health().error.Text(), HasSubstr("cannot read the list of pods"));
  EXPECT_THAT(seen_, IsEmpty());
}

TEST_F(WatchTest, WaitsAsLongAsAnOverloadedServerAsks) {
  Reply({.status = 429, .headers = {{"retry-after", "20"}}});
  EXPECT_EQ(watch_.health().error.Text(), "");
  loop_.Advance(19999ms);
  EXPECT_EQ(transport_.sent.size(), 1);
  loop_.Advance(10s);
  EXPECT_EQ(transport_.sent.size(), 2);
}

TEST_F(WatchTest, LastingThrottlingIsAFailure) {
  for (int i = 0; i < 5; ++i) {
    Reply({.status = 429, .headers = {{"retry-after", "soon"}}});
    EXPECT_GT(loop_.Skip(), 0ms);
  }
  EXPECT_THAT(watch_.health().error.Text(), HasSubstr("overloaded"));
}

TEST_F(WatchTest, BacksOffWithJitterUpToACapAndReportsTheOutageOnce) {
  std::vector<int64_t> delays;
  for (int i = 0; i < 50; ++i) {
    Reply({.failure = "refused"});
    delays.push_back(loop_.Skip().count());
  }
  EXPECT_THAT(delays.front(), AllOf(Ge(100), Le(200)));
  const std::set<int64_t> capped(delays.begin() + 5, delays.end());
  EXPECT_THAT(capped, testing::Each(AllOf(Ge(1500), Le(3000))));
  EXPECT_GT(capped.size(), 10);
  EXPECT_EQ(health_changes_, 1);

  List();
  EXPECT_TRUE(watch_.health().Good());
  loop_.Advance(1min);
  Reply({.status = 200});
  EXPECT_LE(loop_.Skip(), 200ms);
}

TEST_F(WatchTest, AWatchThatIsForbiddenFailsThoughTheListWorked) {
  Reply({.status = 200, .body = R"({"metadata":{"resourceVersion":"1"},"items":[{}]})"});
  Reply({.status = 403, .body = R"({"message": "pods is forbidden: User \"bob\" cannot watch"})"});
  EXPECT_THAT(watch_.health().error.Text(), HasSubstr("RBAC"));
}

}  // namespace
}  // namespace kube
