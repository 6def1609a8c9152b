#include "io/http/server.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <future>
#include <mutex>
#include <optional>
#include <system_error>
#include <vector>

#include "io/http/listeners.h"
#include "tests/unit/support/temp_folder.h"
#include "tests/unit/support/values.h"

namespace io {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

class RawClient {
 public:
  explicit RawClient(const Path& path) : socket_(socket(AF_UNIX, SOCK_STREAM, 0)) {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.native().copy(static_cast<char*>(address.sun_path), sizeof address.sun_path - 1);
    if (connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
      FailWithErrno("cannot connect");
    // So that a server that never answers fails the test, and does not hang it.
    const timeval limit{.tv_sec = 30};
    setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  }

  void Send(std::string_view text) const {
    ASSERT_EQ(send(socket_.get(), text.data(), text.size(), MSG_NOSIGNAL), std::ssize(text));
  }
  void Get(const std::string& path) const { Send("GET " + path + " HTTP/1.1\r\nConnection: close\r\n\r\n"); }
  void StopSending() const { shutdown(socket_.get(), SHUT_WR); }

  // All that comes until the text ends with `end`, or else until the server closes the connection.
  std::string Read(std::string_view end = "") const {
    std::string text;
    char byte = 0;
    while (end.empty() || !text.ends_with(end)) {
      const ssize_t size = recv(socket_.get(), &byte, 1, 0);
      if (size == 0 || (size < 0 && errno == ECONNRESET)) break;
      if (size < 0) FailWithErrno("cannot read the answer");
      text += byte;
    }
    return text;
  }

 private:
  UniqueFd socket_;
};

// Answers with the path and the size of the body. Paths under /slow are slow, and /slow/block waits for Unblock.
class HttpServerTest : public testing::Test {
 protected:
  void TearDown() override { Unblock(); }

  void Start(const ServerLimits& limits = {}) {
    const auto answer = [this](const Request& request) { return Answer(request); };
    const auto is_slow = [](const Request& request) { return request.path.starts_with("/slow"); };
    server_.emplace(ListenOnPath(path_), HttpServer::Service{answer, is_slow}, limits);
  }

  RawClient Connect() const { return RawClient(path_); }

  RawClient Asking(const std::string& path) const {
    RawClient client = Connect();
    client.Get(path);
    return client;
  }

  // Returns when the server has read all that was sent before.
  void CatchUp() const { EXPECT_THAT(Asking("/quick").Read(), EndsWith("/quick 0")); }

  RawClient BlockWorker() {
    RawClient client = Asking("/slow/block");
    blocking_.get_future().wait();
    return client;
  }

  void Unblock() { unblock_.reset(); }

  std::vector<std::string> SlowPathsAnswered() {
    const std::scoped_lock lock(mutex_);
    return slow_paths_;
  }

 private:
  Response Answer(const Request& request) {
    if (request.path == "/broken") throw std::system_error(EIO, std::generic_category());
    if (request.path.starts_with("/slow")) {
      const std::scoped_lock lock(mutex_);
      slow_paths_.push_back(request.path);
    }
    if (request.path == "/slow/block") {
      blocking_.set_value();
      unblocked_.wait();
    }
    return {.content_type = "text/plain", .body = fmt::format("{} {}", request.path, request.body.size())};
  }

  TempFolder folder_;
  Path path_ = folder_.path() / "server.sock";
  std::promise<void> blocking_;
  std::optional<std::promise<void>> unblock_{std::in_place};  // Its end wakes the worker.
  std::future<void> unblocked_ = unblock_->get_future();
  std::mutex mutex_;
  std::vector<std::string> slow_paths_;
  std::optional<HttpServer> server_;
};

TEST_F(HttpServerTest, AnswersRequestsThatComeInOnePieceInOrder) {
  Start();
  const RawClient client = Connect();
  client.Send("POST /slow/a HTTP/1.1\r\nContent-Length: 3\r\n\r\nabcGET /b HTTP/1.1\r\nConnection: close\r\n\r\n");
  EXPECT_EQ(
      client.Read(),
      "HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: 9\r\nConnection: keep-alive\r\n\r\n/slow/a 3"
      "HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: 4\r\nConnection: close\r\n\r\n/b 0");
}

TEST_F(HttpServerTest, AnswersHeadWithTheLengthButNoBody) {
  Start();
  const RawClient client = Connect();
  client.Send("HEAD /abc HTTP/1.0\r\n\r\n");
  EXPECT_THAT(client.Read(), AllOf(HasSubstr("Content-Length: 6\r\n"), EndsWith("\r\n\r\n")));
}

TEST_F(HttpServerTest, TellsAClientToContinueAndReadsItsChunks) {
  Start();
  const RawClient client = Connect();
  client.Send("POST /a HTTP/1.1\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n");
  EXPECT_EQ(client.Read("\r\n\r\n"), "HTTP/1.1 100 Continue\r\n\r\n");
  client.Send("4000\r\n" + std::string(0x4000, 'x') + "\r\n2\r\nab\r\n0\r\n\r\n");
  EXPECT_THAT(client.Read(), EndsWith("/a 16386"));
}

TEST_F(HttpServerTest, SaysWhyItRefusesARequest) {
  Start();
  const std::array<Refusal, 5> cases = {{
      {"not a request\r\n\r\n", "HTTP/1.1 400 "},
      {"GET /a?%zz HTTP/1.0\r\n\r\n", "HTTP/1.1 400 "},
      {"POST /a HTTP/1.1\r\nContent-Length: 1048577\r\n\r\n", "HTTP/1.1 413 "},
      {"GET /a HTTP/1.1\r\nFiller: " + std::string(9000, 'x') + "\r\n\r\n", "HTTP/1.1 431 "},
      {"GET /broken HTTP/1.0\r\n\r\n", "HTTP/1.1 500 "},
  }};
  for (const auto& [request, status] : cases) {
    const RawClient client = Connect();
    client.Send(request);
    EXPECT_THAT(client.Read(), AllOf(StartsWith(status), HasSubstr(R"({"message":)")));
  }
}

TEST_F(HttpServerTest, DoesNoWorkForAClientThatHasGone) {
  Start();
  const RawClient blocker = BlockWorker();
  std::optional<RawClient> gone = Asking("/slow/gone");
  const RawClient done_sending = Asking("/slow/waits");
  done_sending.StopSending();
  CatchUp();
  gone.reset();
  Unblock();
  EXPECT_THAT(done_sending.Read(), EndsWith("/slow/waits 0"));
  EXPECT_THAT(SlowPathsAnswered(), testing::ElementsAre("/slow/block", "/slow/waits"));
}

TEST_F(HttpServerTest, RefusesASlowRequestOnlyWhileTheQueueIsFullOfClientsThatWait) {
  Start({.slow_requests = 1});
  const RawClient blocker = BlockWorker();
  std::optional<RawClient> first = Asking("/slow/first");
  CatchUp();
  EXPECT_THAT(Asking("/slow/refused").Read(), AllOf(StartsWith("HTTP/1.1 503 "), HasSubstr("ask again later")));
  first.reset();
  const RawClient second = Asking("/slow/second");
  CatchUp();
  Unblock();
  EXPECT_THAT(second.Read(), EndsWith("/slow/second 0"));
}

TEST_F(HttpServerTest, ANewClientTakesThePlaceOfAnIdleOneAndNotOfOneThatWaits) {
  Start({.clients = 2});
  const RawClient blocker = BlockWorker();
  const RawClient quietest = Connect();
  const RawClient idle = Connect();
  CatchUp();
  EXPECT_EQ(quietest.Read(), "");
  Unblock();
  EXPECT_THAT(blocker.Read(), EndsWith("/slow/block 0"));
  idle.Get("/a");
  EXPECT_THAT(idle.Read(), EndsWith("/a 0"));
}

TEST_F(HttpServerTest, AClientThatStallsInALargeBodyGivesWayToOneThatWaits) {
  Start({.large_bodies = 1, .longest_turn = Duration(1)});
  const std::string head = "POST /a HTTP/1.0\r\nContent-Length: 40000\r\n\r\n";
  const std::array clients = {Connect(), Connect()};
  for (const RawClient& client : clients) client.Send(head + std::string(30'000, 'x'));
  // Whichever had the turn is closed, and the other is then alone.
  std::array reading = {std::async([&] { return clients[0].Read(); }), std::async([&] { return clients[1].Read(); })};
  size_t closed = 0;
  while (reading.at(closed).wait_for(Duration(1)) != std::future_status::ready) closed = 1 - closed;
  EXPECT_EQ(reading.at(closed).get(), "");
  clients.at(1 - closed).Send(std::string(10'000, 'x'));
  EXPECT_THAT(reading.at(1 - closed).get(), EndsWith("/a 40000"));
}

TEST_F(HttpServerTest, ClosesAConnectionWhoseRequestNeverEnds) {
  Start({.patience = Duration(1)});
  EXPECT_EQ(Connect().Read(), "");
}

}  // namespace
}  // namespace io
