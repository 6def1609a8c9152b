#include "sources/kubelet/state_reader.h"

#include <fstream>

#include "tests/unit/support/fake_kubelet.h"
#include "tests/unit/support/values.h"

namespace sources {
namespace {

class StateReaderTest : public testing::Test {
 protected:
  StateReaderTest() { kubelet_.Start(); }

  FakeLoop loop_;
  FakeTransport transport_;
  FakeKubelet kubelet_{loop_, transport_};
  StateReader reader_{kubelet_.settings};
};

TEST_F(StateReaderTest, HasNoFilesUntilEachHasBeenRead) {
  std::ofstream(kubelet_.settings.device_plugin_dir / kDeviceFileName) << R"({"Data": {"Leases": {"uid": {}}}})";
  const Problem problem = reader_.Read(false);
  EXPECT_THAT(problem.cause, testing::HasSubstr("kubelet_internal_checkpoint: Data.Leases"));
  EXPECT_EQ(problem.fix, "use a release of the agent that knows this kubelet");
  EXPECT_EQ(reader_.files(), nullptr);
}

TEST_F(StateReaderTest, KeepsTheLastGoodContentOfAFileThatTurnsBad) {
  kubelet_.Admit("web", 1);
  EXPECT_EQ(reader_.Read(false), Problem());
  kubelet_.Write(kCpuFileName, "{");
  for (int i = 0; i < 2; ++i) EXPECT_THAT(reader_.Read(false).cause, testing::HasSubstr("cpu_manager_state"));
  EXPECT_THAT(reader_.Uids(), testing::ElementsAre("uid-web"));
}

TEST_F(StateReaderTest, TheDeviceCheckpointMayBeMissingOnlyWithoutDevicesAndNeverEmpty) {
  kubelet_.folder.Remove("kubelet/device-plugins");
  EXPECT_EQ(reader_.Read(false), Problem());
  EXPECT_NE(reader_.Read(true), Problem());
  kubelet_.Write(Path("device-plugins") / kDeviceFileName, "");
  EXPECT_NE(reader_.Read(false), Problem());
}

}  // namespace
}  // namespace sources
