#include "sources/observer.h"

#include <chrono>
#include <memory>
#include <optional>
#include <vector>

#include "tests/unit/support/fake_cluster.h"
#include "tests/unit/support/fake_kubelet.h"
#include "tests/unit/support/small_machine.h"
#include "tests/unit/support/values.h"

namespace sources {
namespace {

using namespace std::chrono_literals;
using snapshot::KubeletPresence;
using snapshot::Source;
using testing::ElementsAre;
using testing::IsEmpty;

class ObserverTest : public testing::Test {
 protected:
  ObserverTest() { kubelet_.settings.config_file = root_.Write("config.yaml", "topologyManagerPolicy: best-effort"); }

  void Start(kube::ApiClient* client, std::optional<KubeletSettings> kubelet) {
    const ObserverSettings settings{.node_name = "worker", .sysroot = root_.path(), .kubelet = std::move(kubelet)};
    observer_.emplace(loop_, transport_, client, settings,
                      [this](auto made) { snapshots_.push_back(std::move(made)); });
    kubelet_.Run();
  }

  void StartInCluster() {
    kubelet_.Start();
    Start(&cluster_.client, kubelet_.settings);
    cluster_.List("nodes", FakeCluster::Node("capacity: {gpu: 2}, allocatable: {gpu: 2}"));
    cluster_.List("pods");
    kubelet_.Run();
    AnswerConfigz();
    kubelet_.Run(1s);
    kubelet_.calls.clear();
  }

  void AnswerConfigz() {
    cluster_.Request("/configz").Reply({.status = 200, .body = R"({"kubeletconfig": {"maxPods": 7}})"});
    kubelet_.Run();
  }

  const snapshot::Snapshot& Last() const { return *snapshots_.at(snapshots_.size() - 1); }

  std::vector<Source> Sources() const {
    std::vector<Source> all;
    all.reserve(Last().sources.size());
    for (const snapshot::SourceHealth& one : Last().sources) all.push_back(one.source);
    return all;
  }

  SmallMachine root_;
  FakeLoop loop_;
  FakeTransport transport_;
  FakeCluster cluster_{loop_, transport_};
  FakeKubelet kubelet_{loop_, transport_};
  std::vector<std::shared_ptr<const snapshot::Snapshot>> snapshots_;
  std::optional<Observer> observer_;
};

TEST_F(ObserverTest, AloneItHasOnlyTheHardware) {
  Start(nullptr, std::nullopt);
  EXPECT_THAT(Sources(), ElementsAre(Source::kHardware));
  EXPECT_EQ(Last().kubelet_presence, KubeletPresence::kIgnored);
  EXPECT_EQ(Last().node_name, "worker");
  EXPECT_EQ(Last().machine->Memory(), 4 * kGi);
}

TEST_F(ObserverTest, AKubeletThatAppearsBringsItsSources) {
  Start(nullptr, kubelet_.settings);
  EXPECT_THAT(Sources(), ElementsAre(Source::kHardware));
  EXPECT_EQ(Last().kubelet_presence, KubeletPresence::kAbsent);
  kubelet_.Start();
  kubelet_.Run();
  EXPECT_THAT(Sources(), ElementsAre(Source::kHardware, Source::kKubelet, Source::kKubeletConfig));
  EXPECT_EQ(Last().kubelet_presence, KubeletPresence::kPresent);
  EXPECT_EQ(Last().kubelet_config.value().topology_policy, "best-effort");
  EXPECT_TRUE(Last().kubelet_config.value().static_cpus) << "the state files know better than the configuration";
}

TEST_F(ObserverTest, AsksTheKubeletAfterThePodsAndSpeaksWhenAllHaveAnswered) {
  kubelet_.Start();
  Start(&cluster_.client, kubelet_.settings);
  kubelet_.Run(1s);
  EXPECT_EQ(observer_->stage(), Observer::Stage::kAwaitingPods);
  EXPECT_THAT(kubelet_.calls, IsEmpty());

  cluster_.List("pods");
  kubelet_.Run();
  EXPECT_EQ(observer_->stage(), Observer::Stage::kAwaitingSources);
  EXPECT_THAT(kubelet_.calls, testing::Contains("List"));
  EXPECT_EQ(cluster_.Find("/configz"), nullptr) << "only the Node says where that is";

  cluster_.List("nodes", FakeCluster::Node());
  kubelet_.Run();
  EXPECT_THAT(snapshots_, IsEmpty());
  AnswerConfigz();
  EXPECT_EQ(observer_->stage(), Observer::Stage::kRunning);
  EXPECT_EQ(snapshots_.size(), 1);
  EXPECT_EQ(snapshot::WhyIncomplete(Last()), Problem());
}

TEST_F(ObserverTest, AFailureIsAnAnswerToo) {
  kubelet_.Start();
  Start(&cluster_.client, kubelet_.settings);
  cluster_.Request("/pods").Reply({.status = 500});
  cluster_.Request("/nodes").Reply({.status = 500});
  kubelet_.Run();
  EXPECT_NE(Last().kubelet, nullptr);
  EXPECT_THAT(snapshot::WhyIncomplete(Last()).cause, testing::StartsWith("node: "));
}

TEST_F(ObserverTest, AnArrivingPodIsShownAtOnceInTheSameRevisionAndTheKubeletIsLeftToAdmitIt) {
  StartInCluster();
  const uint64_t revision = Last().revision;
  cluster_.Event("pods", "ADDED", FakeCluster::Pod("web"));
  EXPECT_EQ(Last().pods.size(), 1);
  EXPECT_EQ(Last().revision, revision);
  kubelet_.Run(90ms);
  EXPECT_THAT(kubelet_.calls, IsEmpty());
  kubelet_.Admit("web", 1);
  kubelet_.Run(10ms);
  EXPECT_THAT(kubelet_.calls, ElementsAre("List"));
  EXPECT_EQ(Last().kubelet->holders.size(), 1);
  EXPECT_GT(Last().revision, revision);

  cluster_.Event("pods", "DELETED", FakeCluster::Pod("web", 2, "Succeeded"));
  kubelet_.Run();
  EXPECT_EQ(Last().kubelet->holders.size(), 0) << "though the kubelet still lists it";
}

TEST_F(ObserverTest, ANodeWithLessAllocatableShowsADeadDevice) {
  kubelet_.devices["gpu"] = 2;
  StartInCluster();
  kubelet_.devices["gpu"] = 1;
  cluster_.Event("nodes", "MODIFIED", FakeCluster::Node("capacity: {gpu: 2}, allocatable: {gpu: 1}"));
  kubelet_.Run();
  EXPECT_EQ(Last().kubelet->healthy_devices.size(), 1);
  EXPECT_EQ(Last().kubelet->unhealthy_devices.size(), 1);
  EXPECT_EQ(cluster_.Find("/configz"), nullptr);
}

TEST_F(ObserverTest, TheConfigurationIsReadAgainOfANewKubeletOrAtANewAddress) {
  StartInCluster();
  kubelet_.Start();
  kubelet_.Run();
  AnswerConfigz();
  EXPECT_EQ(cluster_.Find("/configz"), nullptr);
  cluster_.Event("nodes", "MODIFIED", FakeCluster::Node("addresses: [{type: InternalIP, address: 192.0.2.7}]"));
  EXPECT_NE(cluster_.Find("//192.0.2.7:"), nullptr);
}

}  // namespace
}  // namespace sources
