#include "sources/kubelet/config_source.h"

#include <chrono>
#include <string>

#include "tests/unit/support/fake_cluster.h"
#include "tests/unit/support/temp_folder.h"
#include "tests/unit/support/values.h"

namespace sources {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class ConfigSourceTest : public testing::Test {
 protected:
  void WriteFile() const { root_.Write("kubelet/config.yaml", "topologyManagerPolicy: best-effort"); }

  void Answer(io::HttpReply reply) { cluster_.Request("/configz").Reply(std::move(reply)); }
  void AnswerWell() {
    Answer({.status = 200, .body = R"({"kubeletconfig": {"topologyManagerPolicy": "restricted"}})"});
  }

  const kube::KubeletConfig& Config() const { return source_.config().value(); }

  TempFolder root_;
  FakeLoop loop_;
  FakeTransport transport_;
  FakeCluster cluster_{loop_, transport_};
  KubeletSettings settings_{.root_dir = root_.path() / "kubelet", .device_plugin_dir = root_.path()};
  kube::Node node_{.hostname = "worker.test", .address = "192.0.2.1", .kubelet_port = 10250};
  int changes_ = 0;
  ConfigSource source_{loop_, &cluster_.client, settings_, [this] { ++changes_; }, root_.path()};
};

TEST_F(ConfigSourceTest, TheKubeletsOwnWordBeatsItsFilesAndIsAskedForOnce) {
  WriteFile();
  source_.Refresh(node_);
  AnswerWell();
  EXPECT_EQ(Config().topology_policy, "restricted");
  EXPECT_TRUE(Config().confirmed && Config().from_configz && Config().reservations_confirmed);
  EXPECT_TRUE(source_.health().Good());
  loop_.Advance(1h);
  EXPECT_EQ(transport_.sent.size(), 1);
  EXPECT_EQ(changes_, 1);
}

TEST_F(ConfigSourceTest, TriesTheNameThatTheCertificateLikelyHasAndThenTheOther) {
  source_.Refresh(node_);
  cluster_.Request("https://192.0.2.1:10250/configz").Reply({.untrusted = true});
  cluster_.Request("https://worker.test:10250/configz").Reply({.failure = "unknown issuer", .untrusted = true});
  EXPECT_THAT(source_.configz_problem().fix, testing::StartsWith("set kubelet.certificate to its serving certificate"));

  root_.Write("kubelet/pki/kubelet.crt", "self-signed");
  source_.Refresh(node_);
  const io::HttpRequest& first = cluster_.Request("/configz").request;
  EXPECT_EQ(first.url, "https://worker.test:10250/configz");
  EXPECT_EQ(first.dial_host, "192.0.2.1");
}

TEST_F(ConfigSourceTest, ARefusalFallsBackToTheFilesAndIsRetriedRarely) {
  WriteFile();
  source_.Refresh(node_);
  Answer({.status = 403});
  EXPECT_EQ(Config().topology_policy, "best-effort");
  EXPECT_FALSE(Config().confirmed);
  EXPECT_TRUE(source_.health().Good());
  EXPECT_EQ(source_.configz_problem(),
            (Problem{.cause = "RBAC forbids us to get nodes/configz", .fix = "grant that as in packaging/rbac.yaml"}));
  EXPECT_GE(loop_.Skip(), 1s);
  AnswerWell();
  EXPECT_TRUE(Config().confirmed);
  EXPECT_EQ(source_.configz_problem(), Problem());
}

TEST_F(ConfigSourceTest, ARestartingKubeletsLastWordStandsUnconfirmed) {
  WriteFile();
  source_.Refresh(node_);
  AnswerWell();
  source_.Refresh(node_);
  Answer({.failure = "refused"});
  EXPECT_EQ(Config().topology_policy, "restricted");
  EXPECT_FALSE(Config().confirmed);
  EXPECT_LE(loop_.Skip(), 100ms);
  Answer({.status = 200, .body = "<html>"});
  EXPECT_THAT(source_.configz_problem().cause, HasSubstr("cannot read the kubelet's /configz"));
  EXPECT_EQ(Config().topology_policy, "best-effort");
}

TEST_F(ConfigSourceTest, WithNothingToReadBothReasonsAreGiven) {
  source_.Refresh(node_);
  Answer({.status = 404});
  EXPECT_FALSE(source_.config().has_value());
  EXPECT_EQ(source_.health().error.cause,
            "the kubelet's configuration is unknown: the kubelet serves no /configz, since enableDebuggingHandlers is "
            "off; and no configuration file is in the usual places");
  EXPECT_EQ(source_.health().error.fix, "set kubelet.configFile or kubelet.overrides");
}

TEST_F(ConfigSourceTest, WithoutANodeItWaitsForAFile) {
  source_.Refresh(std::nullopt);
  loop_.Advance();
  EXPECT_FALSE(source_.health().Good());
  EXPECT_EQ(source_.configz_problem(), Problem());
  WriteFile();
  loop_.Skip();
  EXPECT_EQ(Config().topology_policy, "best-effort");
  EXPECT_EQ(transport_.sent.size(), 0);
}

TEST_F(ConfigSourceTest, OverridesWinAndConfirmThePolicy) {
  settings_.overrides = Yaml("topologyManagerPolicy: single-numa-node");
  source_.Refresh(std::nullopt);
  loop_.Advance();
  EXPECT_EQ(Config().origin, "the settings");
  EXPECT_TRUE(Config().confirmed);
  EXPECT_FALSE(Config().from_configz || Config().reservations_confirmed);
  source_.Refresh(node_);
  AnswerWell();
  EXPECT_EQ(Config().topology_policy, "single-numa-node");
}

}  // namespace
}  // namespace sources
