#include "sources/kubelet/state_source.h"

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tests/unit/support/fake_kubelet.h"
#include "tests/unit/support/values.h"

namespace sources {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class StateSourceTest : public testing::Test {
 protected:
  using Standing = StateSource::Standing;

  void StartSource(bool has_api = true) {
    StateSource::Handlers handlers{.api_pods = [this] { return pods_; },
                                   .on_restart = [this] { ++restarts_; },
                                   .on_change = [this] { ++changes_; },
                                   .on_confirmed = [this] { ++confirmations_; }};
    source_.emplace(loop_, transport_, kubelet_.settings, has_api, std::move(handlers));
    source_->Refresh();
    kubelet_.Run();
  }

  // A kubelet that has run for long, and a source that has read it and is idle.
  void StartBoth() {
    kubelet_.Start();
    StartSource();
    kubelet_.Run(1s);
    kubelet_.calls.clear();
    changes_ = 0;
  }

  void Bind(const std::string& name) {
    pods_.push_back(std::make_shared<kube::Pod>(kube::Pod{.name_space = "ns", .name = name, .uid = "uid-" + name}));
  }

  void Ask(Duration span = {}) {
    source_->Refresh();
    kubelet_.Run(span);
  }

  std::vector<std::string> HolderUids() const {
    std::vector<std::string> uids;
    uids.reserve(source_->state()->holders.size());
    for (const kube::Holder& holder : source_->state()->holders) uids.push_back(holder.uid);
    return uids;
  }

  std::string Failure() const { return source_->health().error.Text(); }

  FakeLoop loop_;
  FakeTransport transport_;
  FakeKubelet kubelet_{loop_, transport_};
  kube::Pods pods_;
  int restarts_ = 0;
  int changes_ = 0;
  int confirmations_ = 0;
  std::optional<StateSource> source_;
};

TEST_F(StateSourceTest, AsksWhatIsAllocatableOnlyWhenThatMayHaveChanged) {
  kubelet_.Start();
  StartSource();
  EXPECT_EQ(source_->standing(), Standing::kCurrent);
  EXPECT_THAT(kubelet_.calls, ElementsAre("Allocatable", "List"));
  Ask(1s);
  EXPECT_THAT(kubelet_.calls, ElementsAre("Allocatable", "List", "List"));
  EXPECT_EQ(changes_, 1);
  EXPECT_EQ(confirmations_, 1);
  kubelet_.calls.clear();
  kubelet_.WriteDevices("{}");
  kubelet_.Run(1s);
  EXPECT_THAT(kubelet_.calls, ElementsAre("Allocatable", "List"));
}

TEST_F(StateSourceTest, AsksAgainAfterALongSilence) {
  StartBoth();
  kubelet_.Run(28s);
  EXPECT_THAT(kubelet_.calls, IsEmpty());
  kubelet_.Run(2s);
  EXPECT_THAT(kubelet_.calls, ElementsAre("Allocatable", "List"));
}

TEST_F(StateSourceTest, StandaloneAKubeletMayBeAbsentComeAndGo) {
  StartSource(/*has_api=*/false);
  EXPECT_EQ(source_->standing(), Standing::kAbsent);
  EXPECT_TRUE(source_->health().Good());
  EXPECT_THAT(kubelet_.calls, IsEmpty());
  kubelet_.Start();
  kubelet_.Run();
  EXPECT_EQ(source_->standing(), Standing::kCurrent);
  kubelet_.folder.Remove("kubelet");
  kubelet_.Run(200ms);
  EXPECT_EQ(source_->standing(), Standing::kAbsent);
  EXPECT_EQ(source_->state(), nullptr);
  EXPECT_EQ(changes_, 3);
}

TEST_F(StateSourceTest, InAClusterAMissingKubeletIsAFailureAtOnce) {
  kubelet_.refusal = {.failure = "no such file"};
  StartSource();
  EXPECT_EQ(source_->standing(), Standing::kUnread);
  EXPECT_THAT(Failure(), HasSubstr("cannot ask the kubelet"));
  kubelet_.refusal.reset();
  kubelet_.Start();
  kubelet_.Run();
  EXPECT_EQ(source_->standing(), Standing::kCurrent);
}

TEST_F(StateSourceTest, NothingIsTakenFromAKubeletWhoseManagersHaveYetToStart) {
  kubelet_.managers_started = false;
  kubelet_.Start();
  StartSource();
  EXPECT_EQ(source_->standing(), Standing::kUnread);
  EXPECT_THAT(Failure(), HasSubstr("has not finished starting"));
  kubelet_.managers_started = true;
  kubelet_.Run(100ms);
  EXPECT_EQ(source_->state()->allocatable_cpus.ToString(), "1-7");
}

TEST_F(StateSourceTest, AFirstStateWaitsForTheDevicePluginsOfAYoungKubelet) {
  kubelet_.Start(0s);
  kubelet_.WriteDevices(R"({"RegisteredDevices": {"gpu": []}})");
  StartSource();
  EXPECT_EQ(source_->standing(), Standing::kUnread);
  EXPECT_THAT(Failure(), HasSubstr("waiting for the device plugin of gpu"));
  kubelet_.devices["gpu"] = 2;
  kubelet_.Run(100ms);
  EXPECT_EQ(source_->state()->healthy_devices.size(), 2);
}

TEST_F(StateSourceTest, AnOutageAndItsEndArePublishedAfterASecondEach) {
  StartBoth();
  const auto good = source_->state();
  kubelet_.refusal = {.failure = "refused"};
  Ask(990ms);
  EXPECT_EQ(source_->standing(), Standing::kFaltering);
  EXPECT_EQ(changes_, 0);
  kubelet_.Run(20ms);
  EXPECT_EQ(source_->standing(), Standing::kFailing);
  EXPECT_EQ(source_->state(), good);
  kubelet_.Run(1s);

  kubelet_.refusal.reset();
  Ask(990ms);
  EXPECT_EQ(source_->standing(), Standing::kRecovering);
  EXPECT_THAT(Failure(), HasSubstr("refused"));
  kubelet_.Run(20ms);
  EXPECT_EQ(source_->standing(), Standing::kCurrent);
  EXPECT_EQ(changes_, 2);
}

TEST_F(StateSourceTest, AQuickRestartIsToldOfAndChangesNothing) {
  StartBoth();
  kubelet_.refusal = {.failure = "refused"};
  Ask(500ms);
  kubelet_.refusal.reset();
  kubelet_.Start(0s);
  kubelet_.Run(2s);
  EXPECT_EQ(source_->standing(), Standing::kCurrent);
  EXPECT_EQ(restarts_, 2);
  EXPECT_EQ(changes_, 0);
}

TEST_F(StateSourceTest, TheRateLimitIsAFailureOnlyIfItLasts) {
  StartBoth();
  kubelet_.refusal = {.status = 200, .headers = {{"grpc-status", "8"}}};
  Ask(190ms);
  EXPECT_GT(kubelet_.calls.size(), 1);
  EXPECT_EQ(source_->standing(), Standing::kCurrent);
  kubelet_.Run(500ms);
  EXPECT_EQ(source_->standing(), Standing::kFaltering);
}

TEST_F(StateSourceTest, AHalfWrittenAllocationIsHeldBackForAMoment) {
  StartBoth();
  kubelet_.WriteCpus(/*ownerless=*/3);
  kubelet_.Run(290ms);
  EXPECT_EQ(changes_, 0);
  kubelet_.Run(500ms);
  EXPECT_EQ(source_->state()->ownerless_cpus.ToString(), "3");
  EXPECT_EQ(source_->standing(), Standing::kCurrent);
}

TEST_F(StateSourceTest, AnAllocationIsTakenAtOnceButItsEndOnlyFromAList) {
  StartBoth();
  Bind("web");
  kubelet_.Admit("web", 1);
  kubelet_.Run();
  EXPECT_THAT(HolderUids(), ElementsAre("uid-web"));
  EXPECT_THAT(kubelet_.calls, IsEmpty());
  kubelet_.Run(1s);
  EXPECT_THAT(kubelet_.calls, ElementsAre("List"));

  pods_.clear();
  Ask(1s);
  EXPECT_THAT(HolderUids(), ElementsAre("uid-web"));
  kubelet_.listed.clear();
  kubelet_.Run(3s);
  EXPECT_THAT(HolderUids(), IsEmpty()) << "the source keeps asking while the API server and the kubelet disagree";
}

TEST_F(StateSourceTest, NoAllocationIsTakenFromTheFilesWhileRoundsFail) {
  StartBoth();
  kubelet_.refusal = {.failure = "refused"};
  Ask();
  Bind("web");
  kubelet_.Admit("web", 1);
  kubelet_.Run();
  EXPECT_THAT(HolderUids(), IsEmpty());
}

TEST_F(StateSourceTest, AGarbledFileIsAFailureAndItsLastContentStands) {
  Bind("web");
  kubelet_.Admit("web", 1);
  StartBoth();
  kubelet_.Write(kCpuFileName, "{");
  kubelet_.Run(2s);
  EXPECT_EQ(source_->standing(), Standing::kFailing);
  EXPECT_THAT(Failure(), HasSubstr("cpu_manager_state"));
  EXPECT_THAT(HolderUids(), ElementsAre("uid-web"));
}

class StateSourceDevicesTest : public StateSourceTest {
 protected:
  StateSourceDevicesTest() {
    kubelet_.devices = {{"gpu", 4}, {"vf", 2}};
    StartBoth();
  }

  void StartKubelet(std::map<std::string, int> devices) {
    kubelet_.Start();
    SetDevices(std::move(devices));
  }

  void SetDevices(std::map<std::string, int> devices) {
    kubelet_.devices = std::move(devices);
    source_->RefreshAllocatable();
    kubelet_.Run(2s);
  }

  size_t Healthy() const { return source_->state()->healthy_devices.size(); }
};

TEST_F(StateSourceDevicesTest, DevicesStayUntilTheirPluginRegistersWithANewKubelet) {
  StartKubelet({});
  EXPECT_EQ(Healthy(), 6);
  EXPECT_THAT(Failure(), HasSubstr("waiting for the device plugin of gpu"));
  SetDevices({{"gpu", 3}});
  EXPECT_EQ(Healthy(), 5);
  SetDevices({{"gpu", 3}, {"vf", 2}});
  EXPECT_EQ(Healthy(), 5);
  EXPECT_TRUE(source_->health().Good());
}

TEST_F(StateSourceDevicesTest, DevicesWhosePluginNeverReturnsGo) {
  StartKubelet({{"vf", 2}});
  kubelet_.Run(12s);
  EXPECT_EQ(Healthy(), 6);
  kubelet_.Run(6s);
  EXPECT_EQ(Healthy(), 2);
  EXPECT_TRUE(source_->health().Good());
}

TEST_F(StateSourceDevicesTest, DevicesThatARunningKubeletLosesGoAtOnce) {
  SetDevices({{"vf", 2}});
  EXPECT_EQ(Healthy(), 2);
  EXPECT_TRUE(source_->health().Good());
}

TEST_F(StateSourceDevicesTest, EachContainersDeviceIsHeldBeforeTheKubeletIsAsked) {
  Bind("job");
  const size_t calls = transport_.sent.size();
  Json entries = Json::Array();
  for (size_t held = 1; held <= 2; ++held) {
    entries.Push(Json::Parse(fmt::format(
        R"({{"PodUID": "uid-job", "ContainerName": "c{0}", "ResourceName": "gpu", "DeviceIDs": {{"0": ["{0}"]}}}})",
        held)));
    kubelet_.WriteDevices(fmt::format(R"({{"PodDeviceEntries": {}}})", entries.Dump()));
    kubelet_.Run();
    EXPECT_EQ(kube::FreeDevices(*source_->state()).size(), 6 - held);
  }
  EXPECT_EQ(transport_.sent.size(), calls);
}

}  // namespace
}  // namespace sources
