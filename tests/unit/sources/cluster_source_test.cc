#include "sources/cluster_source.h"

#include <string>
#include <vector>

#include "tests/unit/support/fake_cluster.h"
#include "tests/unit/support/values.h"

namespace sources {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class ClusterSourceTest : public testing::Test {
 protected:
  ClusterSource::Handlers Handlers() {
    return {.on_pods =
                [this](bool may_have_ended) {
                  if (handler_fails_) FailInternal("ours");
                  told_.emplace_back(may_have_ended ? "pods may have ended" : "pods");
                },
            .on_deleted = [this](const kube::Pod& pod) { told_.push_back("deleted " + pod.name); },
            .on_node = [this] { told_.emplace_back("node"); },
            .on_health = [] {}};
  }

  FakeLoop loop_;
  FakeTransport transport_;
  FakeCluster cluster_{loop_, transport_};
  std::vector<std::string> told_;
  bool handler_fails_ = false;
  ClusterSource source_{loop_, cluster_.client, "worker", Handlers()};
};

TEST_F(ClusterSourceTest, AsksOnlyForThisNodeAndItsPods) {
  EXPECT_NE(cluster_.Find("/nodes?fieldSelector=metadata.name%3Dworker"), nullptr);
  EXPECT_NE(cluster_.Find("/pods?fieldSelector=spec.nodeName%3Dworker"), nullptr);
}

TEST_F(ClusterSourceTest, AMissingNodeIsAFailureThoughTheWatchWorks) {
  cluster_.List("nodes");
  EXPECT_THAT(source_.node_health().error.cause, HasSubstr("no Node named \"worker\""));
  cluster_.Event("nodes", "ADDED", FakeCluster::Node());
  EXPECT_TRUE(source_.node_health().Good());
  cluster_.Event("nodes", "DELETED", FakeCluster::Node());
  EXPECT_FALSE(source_.node().has_value());
  EXPECT_THAT(told_, ElementsAre("node", "node"));
}

TEST_F(ClusterSourceTest, AChangeToWhatWeDoNotKeepIsNoChange) {
  cluster_.List("nodes", FakeCluster::Node());
  cluster_.List("pods", FakeCluster::Pod("web"));
  const kube::Pods before = source_.pods();
  told_.clear();
  cluster_.Event("nodes", "MODIFIED", FakeCluster::Node("images: [{sizeBytes: 1}]"));
  cluster_.Event("pods", "MODIFIED", FakeCluster::Pod("web", 2));
  EXPECT_THAT(told_, IsEmpty());
  EXPECT_EQ(source_.pods(), before);
}

TEST_F(ClusterSourceTest, SaysWhenAPodMayHaveEndedAndKeepsWhenItCame) {
  cluster_.List("pods");
  cluster_.Event("pods", "ADDED", FakeCluster::Pod("web", 5));
  cluster_.Event("pods", "MODIFIED", FakeCluster::Pod("web", 6, "Succeeded"));
  EXPECT_EQ(source_.pods().at(0)->arrival, 5);
  cluster_.Event("pods", "DELETED", FakeCluster::Pod("web", 7, "Succeeded"));
  EXPECT_THAT(source_.pods(), IsEmpty());
  EXPECT_THAT(told_,
              ElementsAre("pods may have ended", "pods", "pods may have ended", "deleted web", "pods may have ended"));
}

TEST_F(ClusterSourceTest, AnUnreadablePodFailsTheWatchAndTheNextListReplacesAll) {
  cluster_.List("pods", FakeCluster::Pod("old"));
  cluster_.Event("pods", "ADDED", "{metadata: {resourceVersion: '2'}, spec: {containers: 7}}");
  EXPECT_THAT(source_.pods_health().error.cause, HasSubstr("cannot read an event about pods"));
  EXPECT_EQ(source_.pods().size(), 1);
  loop_.Skip();
  cluster_.List("pods", FakeCluster::Pod("new"));
  ASSERT_EQ(source_.pods().size(), 1);
  EXPECT_EQ(source_.pods()[0]->name, "new");
}

TEST_F(ClusterSourceTest, AHandlersFailureIsNotBlamedOnTheApiServer) {
  cluster_.List("pods");
  handler_fails_ = true;
  EXPECT_EQ(FailureOf([&] { cluster_.Event("pods", "ADDED", FakeCluster::Pod("web")); }), "ours");
  EXPECT_TRUE(source_.pods_health().Good());
}

}  // namespace
}  // namespace sources
