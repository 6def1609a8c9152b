#include "agent/daemon.h"

#include <fmt/core.h>

#include <algorithm>

#include "agent/event_loop.h"
#include "agent/file_lock.h"
#include "agent/fit_text.h"
#include "agent/routes.h"
#include "cnr/conditions.h"
#include "cnr/report_json.h"
#include "estimator/audit.h"
#include "kube/io/curl_transport.h"

namespace agent {
namespace {

constexpr kube::Duration kLockRetry(100);
// How long a stop waits for the write that says so.
constexpr kube::Duration kFarewell(3000);

class Daemon {
 public:
  explicit Daemon(const Settings& settings)
      : observer_settings_(ToObserverSettings(settings)),
        socket_(std::filesystem::absolute(settings.socket.empty() ? DefaultSocket() : settings.socket)),
        transport_(kube::MakeCurlTransport(loop_)),
        composer_(settings.reporters) {
    CheckSocketPath(socket_);
    view_.node_name = observer_settings_.node_name;
    if (auto cluster = kube::FindCluster(settings.kubeconfig)) {
      view_.cluster = std::make_shared<const kube::Cluster>(*cluster);
      client_ = std::make_unique<kube::ApiClient>(loop_, *transport_, std::move(*cluster));
      view_.publishing = settings.publish;
    }
  }

  void Run() {
    loop_.OnStopSignal([this] { Stop(); });
    // An agent that only watches may stand beside the one that publishes, on a socket of its own.
    if (view_.publishing) locks_.emplace_back(socket_.parent_path() / "publisher.lock");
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
    const std::string mode = view_.publishing ? "publishing to " : "not publishing, only watching ";
    Log(Severity::kInfo,
        fmt::format("cnr-agent {} on node {}: {}; socket {}", CNR_AGENT_VERSION, view_.node_name,
                    client_ ? mode + client_->server() : "standalone, as there are no cluster credentials",
                    socket_.string()));
    observer_ = std::make_unique<kube::Observer>(loop_, *transport_, client_.get(), observer_settings_,
                                                 [this](auto snapshot) { OnSnapshot(std::move(snapshot)); });
    if (client_)
      uploader_ =
          std::make_unique<cnr::Uploader>(loop_, *client_, view_.node_name, !view_.publishing, [this] { Share(); });
    Share();
    server_ = std::make_unique<SocketServer>(
        socket_, [this](const Request& request) { return Route(*shared_.Get(), request); }, IsSlow);
  }

  void OnSnapshot(std::shared_ptr<const kube::Snapshot> snapshot) {
    const auto before = std::exchange(view_.snapshot, std::move(snapshot));
    before && before->revision == view_.snapshot->revision ? Share() : Report();
    for (const estimator::Finding& finding : audit_.Observe(view_.snapshot)) Record(finding);
  }

  void Record(const estimator::Finding& finding) {
    const estimator::WorkloadFit& fit = finding.answer.workloads.front();
    const auto verdict = [](const std::string& reason) {
      return reason.empty() ? "admitted" : "rejected with " + reason;
    };
    ++view_.audit.checked;
    if (!finding.agreed) {
      ++(finding.conclusive ? view_.audit.disagreements : view_.audit.inconclusive);
      Log(finding.conclusive ? Severity::kWarning : Severity::kInfo,
          fmt::format("{} was {}, but the model would have had it {}{}", finding.pod, verdict(finding.kubelet_reason),
                      verdict(fit.verdict.rejection ? fit.verdict.rejection->reason : ""),
                      finding.conclusive ? "" : ", given that " + finding.answer.caveats.front()));
    } else if (!finding.kubelet_reason.empty()) {
      Log(Severity::kInfo,
          fmt::format("{} was {}: {}", finding.pod, verdict(finding.kubelet_reason), ExplanationLine(fit)));
    }
    shared_.Set(view_);
  }

  void Report() {
    const kube::Snapshot& snapshot = *view_.snapshot;
    cnr::Report report = composer_.Compose(snapshot);
    view_.reporters = composer_.outcomes();
    cnr::SetCondition(
        report.conditions, "AgentReady",
        stopping_ ? cnr::Condition{"False", "Stopped", "the agent has stopped, so this object may be out of date"}
                  : cnr::Condition{"True", "Running"});
    cnr::StampConditions(report.conditions, report_.conditions, kube::FormatTime(std::chrono::system_clock::now()));
    const std::string node_uid = snapshot.node ? snapshot.node->uid : "";
    if (!view_.cnr || report != report_ || node_uid != view_.cnr->node_uid) {
      report_ = std::move(report);
      view_.cnr = std::make_shared<const cnr::Wish>(
          cnr::Wish{cnr::ToJson(report_, view_.node_name), node_uid, report_.allocations_unknown});
      if (uploader_) uploader_->Publish(snapshot.node ? view_.cnr : nullptr);
    }
    Share();
  }

  void Share() {
    std::vector<std::string> problems;
    if (view_.snapshot) {
      for (const kube::Health& source : view_.snapshot->sources) problems.push_back(source.error);
      const auto& config = view_.snapshot->kubelet_config;
      if (config && !config->confirmed && client_) problems.push_back(view_.snapshot->configz_problem);
    }
    // A reporter that fails for want of a source would only repeat it.
    if (std::ranges::all_of(problems, &std::string::empty)) {
      for (const reporters::Outcome& outcome : view_.reporters) problems.push_back(outcome.health.error);
    }
    if (uploader_) {
      const int64_t writes_before = view_.upload ? view_.upload->writes : 0;
      const cnr::UploadStatus& upload = view_.upload.emplace(uploader_->Status());
      problems.push_back(upload.error);
      if (!upload.rival.empty())
        problems.push_back(upload.rival + " keeps undoing our writes to the CNR; stop it, or run with --no-publish");
      if (upload.writes != writes_before) Log(writes_before == 0 ? Severity::kInfo : Severity::kDebug, "wrote the CNR");
      if (stopping_ && upload.in_sync) loop_.Stop();
    }
    problems_.Update(problems);
    view_.model = std::make_shared<LazyModel>();
    shared_.Set(view_);
  }

  void Stop() {
    const bool published = view_.publishing && view_.upload && view_.upload->live && view_.upload->wish;
    if (std::exchange(stopping_, true) || !published) {
      loop_.Stop();
      return;
    }
    timer_ = loop_.After(kFarewell, [this] {
      Log(Severity::kWarning, "could not set AgentReady to False before stopping");
      loop_.Stop();
    });
    uploader_->Hurry();
    Report();
  }

  // In the order in which they need each other.
  kube::ObserverSettings observer_settings_;
  Path socket_;
  std::vector<FileLock> locks_;
  EventLoop loop_;
  std::unique_ptr<kube::Transport> transport_;
  std::unique_ptr<kube::ApiClient> client_;
  reporters::Composer composer_;
  estimator::Audit audit_;
  cnr::Report report_;
  View view_;
  SharedView shared_;
  ProblemLog problems_;
  bool stopping_ = false;
  std::unique_ptr<kube::Observer> observer_;
  std::unique_ptr<cnr::Uploader> uploader_;
  std::unique_ptr<SocketServer> server_;
  kube::Pending timer_;
};

}  // namespace

void RunDaemon(const Settings& settings) {
  StartLog(settings.log_level);
  Daemon(settings).Run();
}

}  // namespace agent
