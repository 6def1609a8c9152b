#include "agent/daemon.h"

#include <unistd.h>

#include <csignal>
#include <utility>

#include "agent/api/instruments.h"
#include "agent/api/routes.h"
#include "agent/api/status.h"
#include "agent/node_locks.h"
#include "agent/problem_log.h"
#include "agent/publisher.h"
#include "agent/systemd.h"
#include "base/error.h"
#include "io/event_loop.h"
#include "io/folder_watch.h"
#include "io/http/curl_transport.h"
#include "io/http/listeners.h"
#include "io/http/server.h"
#include "io/program_pages.h"

namespace agent {
namespace {

constexpr Duration kLockRetry(100);
constexpr Duration kRestoreRetry(1000);
// How long a stop waits for the write that says so.
constexpr Duration kLongestStop(3000);

// The process's life: its locks, sockets and signals. What depends on settings that can be reloaded is the Publisher's.
class Daemon {
 public:
  explicit Daemon(const std::function<Settings()>& load)
      : load_(load), settings_(load()), activated_(ActivatedSocket()), transport_(io::MakeCurlTransport(loop_)) {
    SetUpLog(settings_.log_level, settings_.json_log);
    instruments_.dropped_log_lines = DroppedLogLines;
    own_socket_ = !activated_;
    socket_ = activated_ ? io::PathOf(activated_) : SocketOf(settings_);
    io::CheckSocketPath(socket_);
    publisher_ = MakePublisher(settings_);
  }

  void Run() {
    loop_.OnSignals({SIGTERM, SIGINT, SIGHUP}, [this](int signal) { OnSignal(signal); });
    locks_.emplace(socket_);
    io::ReleaseProgramPages();
    StartWhenAlone();
    loop_.Run();
    if (server_ && own_socket_ && socket_is_ours_) unlink(socket_.c_str());
    Log(Severity::kInfo, "stopped");
    FlushLog();
  }

 private:
  enum class State : uint8_t {
    kAwaitingLocks,  // Another agent has yet to stop.
    kRunning,
    kStopping,  // The write that says so is under way.
  };

  std::unique_ptr<Publisher> MakePublisher(Settings settings) {
    settings.live.plugin.cache = socket_.string() + ".plugins";
    return std::make_unique<Publisher>(loop_, *transport_, std::move(settings), instruments_,
                                       [this](const View& view) { OnView(view); });
  }

  void StartWhenAlone() {
    const bool may_publish = !publisher_->view().publishing || locks_->TryTakePublishing();
    if (!may_publish || !locks_->TryTakeSocket()) {
      const Problem problem{.cause = fmt::format("another agent holds the lock in {}", locks_->folder().string()),
                            .fix = "waiting for it to stop"};
      problems_.Update({problem});
      systemd_.SetStatus(problem.Text());
      timer_ = loop_.After(kLockRetry, [this] { StartWhenAlone(); });
      return;
    }
    problems_.Update({});
    Log(Severity::kInfo,
        fmt::format("cnr-agent {}: {}; socket {}", CNR_AGENT_VERSION, ModeOf(publisher_->view()), socket_.string()));
    publisher_->Start();
    if (!settings_.metrics_address.empty()) ServeMetrics(io::ListenOnPort(settings_.metrics_address));
    state_ = State::kRunning;
    if (own_socket_) Serve(io::ListenOnPath(socket_));
    socket_folder_.Watch({locks_->folder()});
  }

  // Not at once, so that whoever removes the folder can finish.
  void OnSocketFolderChanged(std::string_view name) {
    if (name.empty() || name == socket_.filename().native() || name.ends_with(".lock"))
      restore_ = loop_.After(kLockRetry, [this] { RestoreSocket(); });
  }

  // Cleaners of /run and /tmp remove the socket, its locks or their whole folder.
  void RestoreSocket() {
    if (!own_socket_ && !MayExist(socket_)) {
      problems_.Update({{.cause = fmt::format("the socket {} has been removed", socket_.string()),
                         .fix = "restart cnr-agent.socket and this service"}});
      return;
    }
    try {
      RenewLocks();
      socket_folder_.Watch({locks_->folder()});
      if (!MayExist(socket_) || !socket_is_ours_) {
        Serve(io::ListenOnPath(socket_));
        socket_is_ours_ = true;
        Log(Severity::kWarning, fmt::format("the socket {} had been removed, and is back", socket_.string()));
      }
      problems_.Update({});
    } catch (const std::runtime_error& error) {
      socket_is_ours_ = !own_socket_;
      problems_.Update({ProblemOf(error).Within("cannot restore the socket")});
      restore_ = loop_.After(kRestoreRetry, [this] { RestoreSocket(); });
    }
  }

  // A lock whose file has gone keeps nobody out.
  void RenewLocks() {
    locks_->ReopenRemoved();
    if (!locks_->TryTakeSocket() || (publisher_->view().publishing && !locks_->TryTakePublishing()))
      FailUnavailable({.cause = fmt::format("another agent has taken the lock in {}", locks_->folder().string()),
                       .fix = "stop one of the two"});
  }

  void Serve(UniqueFd listening) {
    const auto answer = [this](const io::Request& request) { return Route(*shared_.Get(), request); };
    server_.emplace(std::move(listening), io::HttpServer::Service{.answer = answer, .is_slow = IsSlow});
  }

  void ServeMetrics(UniqueFd listening) {
    const auto answer = [this](const io::Request& request) { return RouteFromNetwork(*shared_.Get(), request); };
    metrics_server_.emplace(std::move(listening), io::HttpServer::Service{.answer = answer});
  }

  void OnView(const View& view) {
    // After a reload, the old settings' last view answers until the new ones have a report.
    if (view.cnr || !shared_.Get()->cnr) shared_.Set(view);
    // Clients wait on systemd's socket until there is something to tell them.
    if (activated_ && view.cnr) Serve(std::move(activated_));
    if (view.cnr && (!view.upload || view.upload->in_sync) && !std::exchange(has_started_, true))
      io::ReleaseProgramPages();
    if (state_ == State::kStopping) {
      if (view.upload->in_sync) loop_.Stop();
    } else if (view.cnr) {
      const std::vector<Problem> problems = ProblemsOf(view);
      systemd_.SetStatus(ModeOf(view) + (problems.empty() ? "" : "; but " + problems.front().Text()));
    }
  }

  void OnSignal(int signal) {
    if (signal != SIGHUP) {
      Stop();
    } else if (state_ == State::kRunning) {
      Reload();
    }
  }

  void Reload() {
    try {
      ReplacePublisher(load_());
      ReleaseUnneededLock();
      Log(Severity::kInfo, "reloaded the settings: " + ModeOf(publisher_->view()));
    } catch (const std::runtime_error& error) {
      ReleaseUnneededLock();
      Log(Severity::kError, fmt::format("keeping the old settings: {}", error.what()));
      OnView(publisher_->view());
    }
  }

  void ReleaseUnneededLock() {
    if (!publisher_->view().publishing) locks_->ReleasePublishing();
  }

  // All that can fail comes before anything of the old settings is given up.
  void ReplacePublisher(const Settings& settings) {
    if (settings.socket != settings_.socket || settings.metrics_address != settings_.metrics_address)
      Fail("socket and metricsAddress change only with a restart");
    std::unique_ptr<Publisher> next = MakePublisher(settings);
    if (next->view().publishing && !locks_->TryTakePublishing()) {
      FailUnavailable(
          {.cause = fmt::format("another agent publishes from {}", locks_->folder().string()), .fix = "stop it first"});
    }
    systemd_.Reloading();
    next->Start(publisher_.get());
    publisher_ = std::move(next);
    SetUpLog(settings.log_level, settings.json_log);
  }

  // A second signal does not wait.
  void Stop() {
    systemd_.Stopping();
    if (state_ != State::kRunning || !publisher_->HasPublished()) {
      loop_.Stop();
      return;
    }
    timer_ = loop_.After(kLongestStop, [this] {
      Log(Severity::kWarning, "could not set AgentReady to False before stopping");
      loop_.Stop();
    });
    state_ = State::kStopping;
    publisher_->PublishStop();
  }

  // In the order in which they need each other.
  const std::function<Settings()>& load_;
  Settings settings_;   // Those of the start.
  UniqueFd activated_;  // The socket from systemd, until it is served.
  Path socket_;
  bool own_socket_ = true;      // And not systemd's.
  bool socket_is_ours_ = true;  // What is at its path has not been made by another agent since.
  bool has_started_ = false;    // The first report is made, and stored if it is to be.
  std::optional<NodeLocks> locks_;
  io::EventLoop loop_;
  std::unique_ptr<io::Transport> transport_;
  ServiceManager systemd_{loop_};
  Instruments instruments_{[this](std::function<void()> task) { loop_.Post(std::move(task)); }};
  SharedView shared_;
  ProblemLog problems_;
  State state_ = State::kAwaitingLocks;
  std::unique_ptr<Publisher> publisher_;
  std::optional<io::HttpServer> metrics_server_;
  std::optional<io::HttpServer> server_;
  io::Pending timer_;
  io::FolderWatch socket_folder_{loop_, [this](std::string_view name) { OnSocketFolderChanged(name); }};
  io::Pending restore_;
};

}  // namespace

void RunDaemon(const std::function<Settings()>& load) { Daemon(load).Run(); }

}  // namespace agent
