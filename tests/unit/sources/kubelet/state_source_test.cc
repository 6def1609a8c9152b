#include "sources/kubelet/state_source.h"

#include "io/http/grpc.h"
#include "kube/kubelet/wire/pod_resources.pb.h"
#include "kube/kubelet/wire/pod_resources_wire.h"
#include "tests/unit/support/fakes.h"
#include "tests/unit/support/temp_folder.h"
#include "tests/unit/support/values.h"

namespace sources {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

// A kubelet that lists no pod, and whose devices a test sets.
class StateSourceTest : public testing::Test {
 protected:
  StateSourceTest() {
    folder_.Write(kCpuFileName, R"({"policyName": "none", "defaultCpuSet": ""})");
    folder_.Write(kMemoryFileName, R"({"policyName": "None"})");
    folder_.Write(kDeviceFileName, R"({"Data": {}})");
    StartKubelet({{"gpu", 4}, {"vf", 2}});
  }

  void StartKubelet(std::map<std::string, int> devices) {
    last_write_time(folder_.Write("pod-resources/kubelet.sock", ""),
                    std::filesystem::file_time_type(std::chrono::seconds(++starts_)));
    SetDevices(std::move(devices));
  }

  void SetDevices(std::map<std::string, int> devices) {
    devices_ = std::move(devices);
    source_.RefreshAllocatable();
    Run(2s);
  }

  void Run(Duration span) {
    for (; span > 0ms; span -= 10ms) {
      loop_.Advance(10ms);
      if (Exchange& call = transport_.Last(); call.open) {
        const std::string message = call.request.url.ends_with(kube::kAllocatableMethod) ? Devices() : "";
        call.Reply({.status = 200, .headers = {{"grpc-status", "0"}}, .body = io::GrpcRequest("", "", message).body});
      }
    }
  }

  std::string Devices() const {
    kube::wire::AllocatableReply reply;
    for (const auto& [resource, count] : devices_) {
      kube::wire::Devices& devices = *reply.add_devices();
      devices.set_resource(resource);
      for (int id = 0; id < count; ++id) devices.add_ids(std::to_string(id));
    }
    return reply.SerializeAsString();
  }

  size_t Healthy() const { return source_.state()->healthy_devices.size(); }

  TempFolder folder_;
  FakeLoop loop_;
  FakeTransport transport_;
  kube::Pods pods_;
  KubeletSettings settings_{.root_dir = folder_.path(), .device_plugin_dir = folder_.path()};
  StateSource source_{
      loop_,
      transport_,
      settings_,
      true,
      {.api_pods = [this] { return pods_; }, .on_restart = [] {}, .on_change = [] {}, .on_confirmed = [] {}}};
  std::map<std::string, int> devices_;
  int starts_ = 0;
};

TEST_F(StateSourceTest, DevicesStayUntilTheirPluginRegistersWithANewKubelet) {
  StartKubelet({});
  EXPECT_EQ(Healthy(), 6);
  EXPECT_THAT(source_.health().error.Text(), HasSubstr("waiting for the device plugin of gpu"));
  SetDevices({{"gpu", 3}});
  EXPECT_EQ(Healthy(), 5);
  SetDevices({{"gpu", 3}, {"vf", 2}});
  EXPECT_EQ(Healthy(), 5);
  EXPECT_TRUE(source_.health().Good());
}

TEST_F(StateSourceTest, DevicesWhosePluginNeverReturnsGo) {
  StartKubelet({{"vf", 2}});
  Run(12s);
  EXPECT_EQ(Healthy(), 6);
  Run(6s);
  EXPECT_EQ(Healthy(), 2);
  EXPECT_TRUE(source_.health().Good());
}

TEST_F(StateSourceTest, DevicesThatARunningKubeletLosesGoAtOnce) {
  SetDevices({{"vf", 2}});
  EXPECT_EQ(Healthy(), 2);
  EXPECT_TRUE(source_.health().Good());
}

TEST_F(StateSourceTest, EachContainersDeviceIsHeldBeforeTheKubeletIsAsked) {
  pods_ = {std::make_shared<kube::Pod>(kube::Pod{.name_space = "ns", .name = "job", .uid = "uid-1"})};
  const size_t calls = transport_.sent.size();
  Json entries = Json::Array();
  for (size_t held = 1; held <= 2; ++held) {
    entries.Push(Json::Parse(fmt::format(
        R"({{"PodUID": "uid-1", "ContainerName": "c{0}", "ResourceName": "gpu", "DeviceIDs": {{"0": ["{0}"]}}}})",
        held)));
    folder_.Write(kDeviceFileName, fmt::format(R"({{"Data": {{"PodDeviceEntries": {}}}}})", entries.Dump()));
    loop_.Wake();
    loop_.Advance();
    EXPECT_EQ(kube::FreeDevices(*source_.state()).size(), 6 - held);
  }
  EXPECT_EQ(transport_.sent.size(), calls);
}

}  // namespace
}  // namespace sources
