#include "sources/kubelet/unhealthy_devices.h"

#include <string>
#include <vector>

#include "tests/unit/support/values.h"

namespace sources {
namespace {

class UnhealthyDevicesTest : public testing::Test {
 protected:
  std::vector<std::string> UnhealthyBeside(const std::vector<std::string>& healthy, int64_t capacity) {
    auto state = std::make_shared<kube::KubeletState>();
    for (const std::string& id : healthy) state->healthy_devices[{.resource = "gpu", .id = id}] = {};
    const auto completed = devices_.AddTo(state, {{"gpu", kube::Quantity::Count(capacity)}});
    EXPECT_EQ(completed == state, completed->unhealthy_devices.empty());
    std::vector<std::string> ids;
    ids.reserve(completed->unhealthy_devices.size());
    for (const auto& [device, nodes] : completed->unhealthy_devices) ids.push_back(device.id);
    return ids;
  }

  UnhealthyDevices devices_;
};

TEST_F(UnhealthyDevicesTest, OneThatDropsOutIsUnhealthyUntilItReturns) {
  EXPECT_THAT(UnhealthyBeside({"a", "b"}, 2), testing::IsEmpty());
  for (int i = 0; i < 2; ++i) EXPECT_THAT(UnhealthyBeside({"a"}, 2), testing::ElementsAre("b"));
  EXPECT_THAT(UnhealthyBeside({"a", "b"}, 2), testing::IsEmpty());
}

TEST_F(UnhealthyDevicesTest, OneThatTheCapacityNoLongerCountsIsForgotten) {
  UnhealthyBeside({"a", "b"}, 2);
  EXPECT_THAT(UnhealthyBeside({"a"}, 1), testing::IsEmpty());
  EXPECT_THAT(UnhealthyBeside({"a"}, 2), testing::IsEmpty());
}

}  // namespace
}  // namespace sources
