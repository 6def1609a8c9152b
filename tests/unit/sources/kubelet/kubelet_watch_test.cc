#include "sources/kubelet/kubelet_watch.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <chrono>
#include <vector>

#include "tests/unit/support/fake_kubelet.h"
#include "tests/unit/support/values.h"

namespace sources {
namespace {

using namespace std::chrono_literals;

class KubeletWatchTest : public testing::Test {
 protected:
  KubeletWatchTest() { kubelet_.Start(); }

  // Puts a socket of ours where the kubelet's would be.
  UniqueFd Listen() const {
    const Path path = PodResourcesSocket(kubelet_.settings);
    remove(path);
    sockaddr_un address{.sun_family = AF_UNIX};
    path.native().copy(static_cast<char*>(address.sun_path), sizeof address.sun_path - 1);
    UniqueFd fd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    EXPECT_EQ(bind(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
    EXPECT_EQ(listen(fd.get(), 1), 0);
    return fd;
  }

  FakeLoop loop_;
  FakeTransport transport_;
  FakeKubelet kubelet_{loop_, transport_};
  std::vector<KubeletEvent> events_;
  KubeletWatch watch_{loop_, kubelet_.settings, [this](KubeletEvent event) { events_.push_back(event); }};
};

TEST_F(KubeletWatchTest, KnowsFilesByName) {
  const KubeletSettings& settings = kubelet_.settings;
  EXPECT_EQ(EventOfFile(kMemoryFileName, settings), KubeletEvent::kCpusOrMemoryWritten);
  EXPECT_EQ(EventOfFile(kDeviceFileName, settings), KubeletEvent::kDevicesWritten);
  for (const char* name : {"", "kubelet.sock", "pod-resources", "device-plugins", "kubelet"})
    EXPECT_EQ(EventOfFile(name, settings), KubeletEvent::kMayHaveRestarted) << name;
  for (const char* name : {".1234", "pods", "gpu.sock"}) EXPECT_EQ(EventOfFile(name, settings), std::nullopt) << name;
}

TEST_F(KubeletWatchTest, TellsOfAWrittenStateFile) {
  watch_.WatchFolders();
  kubelet_.Write("unrelated", "");
  kubelet_.WriteCpus();
  loop_.Wake();
  EXPECT_THAT(events_, testing::ElementsAre(KubeletEvent::kCpusOrMemoryWritten));
}

TEST_F(KubeletWatchTest, TellsOfAKubeletThatDiesAndLeavesItsSocket) {
  UniqueFd listener = Listen();
  watch_.WatchProcess();
  loop_.Wake();
  EXPECT_THAT(events_, testing::IsEmpty());
  listener = UniqueFd();
  loop_.Wake();
  EXPECT_THAT(events_, testing::ElementsAre(KubeletEvent::kMayHaveRestarted));
}

TEST_F(KubeletWatchTest, SilenceMayLastTheLongerTheMoreIsWatched) {
  EXPECT_EQ(watch_.LongestSilence(true), 1s);
  watch_.WatchFolders();
  watch_.WatchProcess();
  EXPECT_EQ(watch_.LongestSilence(true), 30s);
  const UniqueFd listener = Listen();
  watch_.WatchProcess();
  EXPECT_EQ(watch_.LongestSilence(true), 5min);
  EXPECT_EQ(watch_.LongestSilence(false), 30s);
}

}  // namespace
}  // namespace sources
