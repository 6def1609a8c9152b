#include "agent/publisher.h"

#include "agent/api/instruments.h"
#include "base/format/merge_patch.h"
#include "tests/unit/support/fake_cluster.h"
#include "tests/unit/support/fake_kubelet.h"
#include "tests/unit/support/small_machine.h"
#include "tests/unit/support/values.h"

namespace agent {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

constexpr const char* kKubeconfig = R"(
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: "https://api.test"}}]
users: [{name: test, user: {}}]
)";

class PublisherTest : public testing::Test {
 protected:
  PublisherTest() {
    settings_.kubelet.config_file = root_.Write("config.yaml", "topologyManagerPolicy: best-effort");
    settings_.live = {.usage = {.pressure_on = false}, .drop_ins = false, .plugins = false};
  }

  // Until every source has answered. `node` is empty if there is no Node.
  void Start(const std::string& node = "{metadata: {name: worker, uid: node-uid, resourceVersion: '1'}}") {
    kubelet_.Start();
    publisher_.emplace(loop_, transport_, settings_, instruments_, [this](const View& view) { view_ = view; });
    publisher_->Start();
    cluster_.List("customnoderesources");
    cluster_.List("resourceslices");
    cluster_.List("nodes", node);
    EXPECT_EQ(view_.cnr, nullptr) << "the pods are not known yet";
    cluster_.List("pods");
    kubelet_.Run();
    if (Exchange* configz = cluster_.Find("/configz"))
      configz->Reply({.status = 200, .body = R"({"kubeletconfig": {"maxPods": 7}})"});
    kubelet_.Run(1s);
  }

  // Null if there is none.
  Exchange* Creation() {
    const auto found = std::ranges::find(transport_.sent, "POST", [](const Exchange& one) {
      return one.request.unix_socket.empty() ? one.request.method : "";
    });
    return found == transport_.sent.end() ? nullptr : &*found;
  }

  SmallMachine root_;
  FakeLoop loop_;
  FakeTransport transport_;
  FakeCluster cluster_{loop_, transport_};
  FakeKubelet kubelet_{loop_, transport_};
  Instruments instruments_{[](const std::function<void()>& /*task*/) {}};
  Settings settings_{.node_name = "worker",
                     .kubeconfig = root_.Write("kubeconfig", kKubeconfig),
                     .sysroot = root_.path(),
                     .kubelet = kubelet_.settings};
  View view_;
  std::optional<Publisher> publisher_;
};

TEST_F(PublisherTest, CreatesTheCnrUnderItsNodeOnceEverySourceHasAnswered) {
  Start();
  ASSERT_NE(Creation(), nullptr);
  EXPECT_THAT(Creation()->request.body, HasSubstr("node-uid"));
  EXPECT_EQ(view_.report->conditions.at("AgentReady").status, "True");
  EXPECT_FALSE(publisher_->HasPublished()) << "the API server has not answered";
}

TEST_F(PublisherTest, WithoutANodeItReportsButWritesNothing) {
  Start("");
  EXPECT_NE(view_.cnr, nullptr);
  EXPECT_EQ(Creation(), nullptr);
}

TEST_F(PublisherTest, ATrialReportsButWritesNothing) {
  settings_.publish = false;
  Start();
  EXPECT_NE(view_.cnr, nullptr);
  EXPECT_EQ(Creation(), nullptr);
}

TEST_F(PublisherTest, APodThatHoldsNothingReachesTheViewAndLeavesTheCnrAlone) {
  Start();
  const View before = view_;
  cluster_.Event("pods", "ADDED", FakeCluster::Pod("web"));
  kubelet_.Run(1s);
  EXPECT_EQ(view_.snapshot->pods.size(), 1);
  EXPECT_NE(view_.model, before.model) << "a query must not be answered from the old pods";
  EXPECT_EQ(view_.cnr, before.cnr);
}

TEST_F(PublisherTest, AStopSetsAgentReadyToFalseEvenWhileTheFirstStatusIsOnItsWay) {
  Start();
  ASSERT_NE(Creation(), nullptr);
  const Json stored = ApplyMergePatch(Json::Parse(Creation()->request.body).View(),
                                      Json::Parse(R"({"metadata": {"resourceVersion": "1"}})").View());
  Creation()->Reply({.status = 201, .body = stored.Dump()});
  loop_.Advance();
  ASSERT_TRUE(publisher_->HasPublished());
  publisher_->PublishStop();
  EXPECT_EQ(view_.report->conditions.at("AgentReady").reason, "Stopped");
  EXPECT_EQ(view_.upload.value().desired, view_.cnr);
  EXPECT_FALSE(view_.upload.value().in_sync);
}

}  // namespace
}  // namespace agent
