#include "io/http/curl_transport.h"

#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "base/files.h"
#include "tests/unit/support/fakes.h"
#include "tests/unit/support/values.h"

namespace io {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

// Takes connections and never says a word.
class MutePeer {
 public:
  MutePeer() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (bind(socket_.get(), generic, size) != 0 || listen(socket_.get(), 8) != 0 ||
        getsockname(socket_.get(), generic, &size) != 0) {
      throw std::runtime_error("cannot listen");
    }
    url_ = fmt::format("https://127.0.0.1:{}/", ntohs(address.sin_port));
  }

  HttpRequest Stream(Duration longest_silence) const {
    return {.url = url_, .proxy = "", .timeout = longest_silence, .on_data = [](std::string_view /*data*/) {}};
  }

 private:
  UniqueFd socket_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  std::string url_;
};

TEST(CurlTransport, ATimeoutEndsThePeersStreamsThatHaveBeenSilentAsLong) {
  const MutePeer peer;
  const MutePeer other;
  FakeLoop loop;
  const auto transport = MakeCurlTransport(loop);
  std::vector<std::string> ended;
  std::vector<Pending> open;
  const auto start = [&](const std::string& name, HttpRequest request) {
    open.push_back(
        transport->Send(std::move(request), [&, name](const HttpReply& /*reply*/) { ended.push_back(name); }));
  };
  start("impatient", peer.Stream(10s));
  start("as old", peer.Stream(65s));
  start("elsewhere", other.Stream(65s));
  loop.Advance(5s);
  start("younger", peer.Stream(65s));
  EXPECT_THAT(ended, IsEmpty());
  loop.Advance(6s);
  EXPECT_THAT(ended, ElementsAre("impatient", "as old"));
}

}  // namespace
}  // namespace io
