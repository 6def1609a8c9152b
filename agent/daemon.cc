#include "agent/daemon.h"

#include <algorithm>
#include <csignal>

#include "agent/api/instruments.h"
#include "agent/api/routes.h"
#include "agent/api/status.h"
#include "agent/publisher.h"
#include "agent/systemd.h"
#include "base/error.h"
#include "io/event_loop.h"
#include "io/file_lock.h"
#include "io/http/curl_transport.h"
#include "io/http/listeners.h"

namespace agent {
namespace {

constexpr Duration kLockRetry(100);
// How long a stop waits for the write that says so.
constexpr Duration kFarewell(3000);

class Daemon {
 public:
  explicit Daemon(const std::function<Settings()>& load)
      : load_(load), settings_(load()), activated_(ActivatedSocket()), transport_(io::MakeCurlTransport(loop_)) {
    SetUpLog(settings_.log_level, settings_.json_log);
    socket_ = activated_ ? io::PathOf(activated_)
                         : std::filesystem::absolute(settings_.socket.empty() ? DefaultSocket() : settings_.socket);
    io::CheckSocketPath(socket_);
    publisher_ = MakePublisher(settings_);
  }

  void Run() {
    loop_.OnSignals({SIGTERM, SIGINT, SIGHUP}, [this](int signal) { signal == SIGHUP ? Reload() : Stop(); });
    // An agent that only watches may stand beside the one that publishes, on a socket of its own.
    if (publisher_->view().publishing) publisher_lock_.emplace(socket_.parent_path() / io::kPublisherLock);
    socket_lock_.emplace(socket_.string() + ".lock");
    const bool own_socket = !activated_;
    StartWhenAlone();
    loop_.Run();
    if (server_ && own_socket) unlink(socket_.c_str());
    Log(Severity::kInfo, "stopped");
  }

 private:
  std::unique_ptr<Publisher> MakePublisher(Settings settings) {
    settings.live.plugin.cache = socket_.string() + ".plugins";
    return std::make_unique<Publisher>(loop_, *transport_, std::move(settings), instruments_,
                                       [this](const View& view) { OnView(view); });
  }

  void StartWhenAlone() {
    if ((publisher_lock_ && !publisher_lock_->TryTake()) || !socket_lock_->TryTake()) {
      const std::string problem =
          fmt::format("another agent holds the lock in {}; waiting for it to stop", socket_.parent_path().string());
      problems_.Update({problem});
      systemd_.SetStatus(problem);
      timer_ = loop_.After(kLockRetry, [this] { StartWhenAlone(); });
      return;
    }
    problems_.Update({});
    Log(Severity::kInfo,
        fmt::format("cnr-agent {}: {}; socket {}", CNR_AGENT_VERSION, ModeOf(publisher_->view()), socket_.string()));
    publisher_->Start();
    if (!settings_.metrics_address.empty()) {
      metrics_server_ = std::make_unique<io::SocketServer>(
          io::ListenOnPort(settings_.metrics_address),
          [this](const io::Request& request) { return RouteFromNetwork(*shared_.Get(), request); },
          [](const io::Request& /*request*/) { return false; });
    }
    started_ = true;
    if (!activated_) Serve(io::ListenOnPath(socket_));
  }

  void Serve(UniqueFd listening) {
    server_ = std::make_unique<io::SocketServer>(
        std::move(listening), [this](const io::Request& request) { return Route(*shared_.Get(), request); }, IsSlow);
  }

  void OnView(const View& view) {
    // After a reload, the old settings' last view answers until the new ones have a report.
    if (view.cnr || !shared_.Get()->cnr) shared_.Set(view);
    // Clients wait on systemd's socket until there is something to tell them.
    if (activated_ && view.cnr) Serve(std::move(activated_));
    if (stopping_) {
      if (view.upload->in_sync) loop_.Stop();
    } else if (view.cnr) {
      const std::vector<std::string> problems = ProblemsOf(view);
      systemd_.SetStatus(ModeOf(view) + (problems.empty() ? "" : "; but " + problems.front()));
    }
  }

  void Reload() {
    if (stopping_ || !started_) return;
    try {
      const Settings settings = load_();
      if (settings.socket != settings_.socket || settings.metrics_address != settings_.metrics_address)
        Fail("socket and metricsAddress change only with a restart");
      std::unique_ptr<Publisher> next = MakePublisher(settings);
      HoldPublisherLock(next->view().publishing);
      systemd_.Reloading();
      SetUpLog(settings.log_level, settings.json_log);
      next->Start(publisher_.get());
      publisher_ = std::move(next);
      Log(Severity::kInfo, "reloaded the settings: " + ModeOf(publisher_->view()));
    } catch (const std::runtime_error& error) {
      Log(Severity::kError, fmt::format("keeping the old settings: {}", error.what()));
      OnView(publisher_->view());
    }
  }

  void HoldPublisherLock(bool wanted) {
    if (!wanted) publisher_lock_.reset();
    if (!wanted || publisher_lock_) return;
    io::FileLock lock(socket_.parent_path() / io::kPublisherLock);
    if (!lock.TryTake())
      Fail({.cause = fmt::format("another agent publishes from {}", socket_.parent_path().string()),
            .fix = "stop it first"});
    publisher_lock_ = std::move(lock);
  }

  void Stop() {
    systemd_.Stopping();
    if (stopping_ || !publisher_->CanSayFarewell()) {
      loop_.Stop();
      return;
    }
    timer_ = loop_.After(kFarewell, [this] {
      Log(Severity::kWarning, "could not set AgentReady to False before stopping");
      loop_.Stop();
    });
    stopping_ = true;
    publisher_->SayFarewell();
  }

  // In the order in which they need each other.
  const std::function<Settings()>& load_;
  Settings settings_;  // Those of the start.
  UniqueFd activated_;
  Path socket_;
  std::optional<io::FileLock> publisher_lock_;
  std::optional<io::FileLock> socket_lock_;
  io::EventLoop loop_;
  std::unique_ptr<io::Transport> transport_;
  ServiceManager systemd_{loop_};
  Instruments instruments_{[this](std::function<void()> task) { loop_.Post(std::move(task)); }};
  SharedView shared_;
  ProblemLog problems_;
  bool started_ = false;
  bool stopping_ = false;
  std::unique_ptr<Publisher> publisher_;
  std::unique_ptr<io::SocketServer> metrics_server_;
  std::unique_ptr<io::SocketServer> server_;
  io::Pending timer_;
};

}  // namespace

void RunDaemon(const std::function<Settings()>& load) { Daemon(load).Run(); }

}  // namespace agent
