#include "sources/kubelet/device_plugin_grace.h"

#include <chrono>
#include <map>
#include <string>

#include "tests/unit/support/values.h"

namespace sources {
namespace {

using namespace std::chrono_literals;

class DevicePluginGraceTest : public testing::Test {
 protected:
  static kube::DeviceMap Devices(const std::map<std::string, int>& counts) {
    kube::DeviceMap devices;
    for (const auto& [resource, count] : counts) {
      for (int id = 0; id < count; ++id) devices[{.resource = resource, .id = std::to_string(id)}] = {};
    }
    return devices;
  }

  DevicePluginGrace grace_;
  Instant start_{1h};
};

TEST_F(DevicePluginGraceTest, KeepsAResourceUntilAnyOfItsDevicesIsBack) {
  grace_.Begin(Devices({{"gpu", 4}, {"vf", 2}}), start_);
  kube::DeviceMap allocatable = Devices({{"gpu", 1}});
  EXPECT_THAT(grace_.KeepAwaited(allocatable, start_).cause, testing::HasSubstr("plugin of vf "));
  EXPECT_EQ(allocatable, Devices({{"gpu", 1}, {"vf", 2}}));

  allocatable = Devices({{"vf", 1}});
  EXPECT_EQ(grace_.KeepAwaited(allocatable, start_), Problem()) << "a plugin that was back is not awaited again";
  EXPECT_EQ(allocatable, Devices({{"vf", 1}}));
}

TEST_F(DevicePluginGraceTest, EndsAfterFifteenSeconds) {
  grace_.Begin(Devices({{"gpu", 1}}), start_);
  kube::DeviceMap allocatable;
  EXPECT_NE(grace_.KeepAwaited(allocatable, start_ + 14999ms), Problem());
  allocatable.clear();
  EXPECT_EQ(grace_.KeepAwaited(allocatable, start_ + 15s), Problem());
  EXPECT_THAT(allocatable, testing::IsEmpty());
}

TEST_F(DevicePluginGraceTest, AFirstStateWaitsOnlyForAYoungKubeletsMissingPlugin) {
  const kube::DeviceMap gpu = Devices({{"gpu", 1}});
  EXPECT_THAT(DevicePluginGrace::WhyTooEarly({"gpu", "vf"}, gpu, 14s).cause, testing::HasSubstr("plugin of vf "));
  EXPECT_EQ(DevicePluginGrace::WhyTooEarly({"gpu", "vf"}, gpu, 15s), Problem());
  EXPECT_EQ(DevicePluginGrace::WhyTooEarly({"gpu"}, gpu, 0s), Problem());
}

}  // namespace
}  // namespace sources
