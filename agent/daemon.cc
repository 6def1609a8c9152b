#include "agent/daemon.h"

#include <fmt/core.h>

#include <algorithm>

#include "agent/event_loop.h"
#include "agent/file_lock.h"
#include "agent/publisher.h"
#include "agent/routes.h"
#include "kube/io/curl_transport.h"

namespace agent {
namespace {

constexpr kube::Duration kLockRetry(100);
// How long a stop waits for the write that says so.
constexpr kube::Duration kFarewell(3000);

class Daemon {
 public:
  explicit Daemon(Settings settings)
      : socket_(std::filesystem::absolute(settings.socket.empty() ? DefaultSocket() : settings.socket)),
        transport_(kube::MakeCurlTransport(loop_)) {
    CheckSocketPath(socket_);
    settings.live.plugin.cache = socket_.string() + ".plugins";
    publisher_ = std::make_unique<Publisher>(loop_, *transport_, std::move(settings),
                                             [this](const View& view) { OnView(view); });
  }

  void Run() {
    loop_.OnStopSignal([this] { Stop(); });
    // An agent that only watches may stand beside the one that publishes, on a socket of its own.
    if (publisher_->view().publishing) locks_.emplace_back(socket_.parent_path() / "publisher.lock");
    locks_.emplace_back(socket_.string() + ".lock");
    StartWhenAlone();
    loop_.Run();
    Log(Severity::kInfo, "stopped");
  }

 private:
  void StartWhenAlone() {
    if (!std::ranges::all_of(locks_, &FileLock::TryTake)) {
      problems_.Update(
          {fmt::format("another agent holds the lock in {}; waiting for it to stop", socket_.parent_path().string())});
      timer_ = loop_.After(kLockRetry, [this] { StartWhenAlone(); });
      return;
    }
    problems_.Update({});
    const View& view = publisher_->view();
    const std::string mode = view.publishing ? "publishing to " : "not publishing, only watching ";
    Log(Severity::kInfo,
        fmt::format("cnr-agent {} on node {}: {}; socket {}", CNR_AGENT_VERSION, view.node_name,
                    view.cluster ? mode + view.cluster->server : "standalone, as there are no cluster credentials",
                    socket_.string()));
    publisher_->Start();
    server_ = std::make_unique<SocketServer>(
        socket_, [this](const Request& request) { return Route(*shared_.Get(), request); }, IsSlow);
  }

  void OnView(const View& view) {
    shared_.Set(view);
    if (stopping_ && view.upload->in_sync) loop_.Stop();
  }

  void Stop() {
    if (stopping_ || !publisher_->SayFarewell()) {
      loop_.Stop();
      return;
    }
    stopping_ = true;
    timer_ = loop_.After(kFarewell, [this] {
      Log(Severity::kWarning, "could not set AgentReady to False before stopping");
      loop_.Stop();
    });
  }

  // In the order in which they need each other.
  Path socket_;
  std::vector<FileLock> locks_;
  EventLoop loop_;
  std::unique_ptr<kube::Transport> transport_;
  SharedView shared_;
  ProblemLog problems_;
  bool stopping_ = false;
  std::unique_ptr<Publisher> publisher_;
  std::unique_ptr<SocketServer> server_;
  kube::Pending timer_;
};

}  // namespace

void RunDaemon(const Settings& settings) {
  StartLog(settings.log_level);
  Daemon(settings).Run();
}

}  // namespace agent
