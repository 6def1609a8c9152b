#include "agent/publisher.h"

#include <fmt/core.h>

#include <chrono>
#include <utility>

#include "agent/api/instruments.h"
#include "agent/api/status.h"
#include "cnr/upload/nrt.h"
#include "reporters/builtin/staleness.h"

namespace agent {
namespace {

// The first write is news. The later ones are routine.
void LogNewWrite(std::string_view kind, const std::optional<cnr::UploadStatus>& before, const cnr::UploadStatus& now) {
  if (!before || now.writes == before->writes) return;
  Log(before->writes == 0 ? Severity::kInfo : Severity::kDebug, fmt::format("wrote the {}", kind));
}

}  // namespace

Publisher::Publisher(io::Loop& loop, io::Transport& transport, Settings settings, Instruments& instruments,
                     std::function<void(const View&)> on_view)
    : loop_(loop),
      transport_(transport),
      settings_(std::move(settings)),
      observer_settings_(ToObserverSettings(settings_)),
      on_view_(std::move(on_view)),
      composer_(settings_.reporters, settings_.katalyst_safe_policy),
      auditor_(loop, AuditorHandlers()) {
  view_.instruments = &instruments;
  view_.node_name = observer_settings_.node_name;
  if (auto cluster = kube::FindCluster(settings_.kubeconfig)) {
    view_.cluster = std::make_shared<const kube::Cluster>(*cluster);
    client_.emplace(loop_, transport_, std::move(*cluster));
    view_.publishing = settings_.publish;
    if (view_.publishing) events_.emplace(loop_, *client_, [this](const Problem& problem) { OnEventProblem(problem); });
  }
}

void Publisher::Start(Publisher* before) {
  if (before != nullptr) CountOnFrom(*before);
  observer_.emplace(loop_, transport_, client_ ? &*client_ : nullptr, observer_settings_,
                    [this](auto snapshot) { OnSnapshot(std::move(snapshot)); });
  StartLiveReporters(before);
  if (client_) StartUploader(uploader_, cnr::kCnrKind);
  if (client_ && settings_.publish_nrt) StartUploader(nrt_uploader_, cnr::kNrtKind);
  ShareView();
}

void Publisher::CountOnFrom(Publisher& before) {
  auditor_.TakeOver(before.auditor_);
  view_.audit = before.view_.audit;
  view_.rejections = before.view_.rejections;
  earlier_api_errors_ = before.view_.api_errors;
  earlier_cnr_writes_ = before.view_.upload ? before.view_.upload->writes : before.earlier_cnr_writes_;
  earlier_nrt_writes_ = before.view_.nrt_upload ? before.view_.nrt_upload->writes : before.earlier_nrt_writes_;
}

void Publisher::StartLiveReporters(Publisher* before) {
  const auto on_change = [this] { Compose(); };
  if (before != nullptr && before->settings_.live == settings_.live) {
    live_ = std::move(before->live_);
    live_->SetHandler(on_change);
  } else {
    live_ = std::make_unique<reporters::LiveReporters>(loop_, transport_, settings_.live, on_change);
  }
}

void Publisher::StartUploader(std::optional<cnr::Uploader>& uploader, const cnr::ObjectKind& kind) {
  const cnr::Uploader::Options options{.kind = kind, .node_name = view_.node_name, .dry_run = !view_.publishing};
  uploader.emplace(loop_, *client_, options, [this] { ShareView(); });
}

// Asks the uploader, since the view hears nothing between the creation and the answer to the first write of the status.
bool Publisher::HasPublished() const {
  if (!view_.publishing || !uploader_) return false;
  const cnr::UploadStatus status = uploader_->Status();
  return status.live && status.desired;
}

void Publisher::PublishStop() {
  agent_ready_ = StoppedCondition();
  uploader_->FinishQuickly();
  Compose();
}

void Publisher::OnSnapshot(std::shared_ptr<const snapshot::Snapshot> snapshot) {
  const auto before = std::exchange(view_.snapshot, std::move(snapshot));
  live_->Follow(view_.snapshot);
  if (reporters::NeedsComposing(settings_.reporters, before.get(), *view_.snapshot)) {
    Compose();
  } else {
    PublishNrt();  // Its fingerprint covers every pod.
    ShareView();
  }
  auditor_.Observe(view_.snapshot);
}

Auditor::Handlers Publisher::AuditorHandlers() {
  Auditor::Handlers handlers;
  handlers.on_counts = [this](const AuditCounts& counts) {
    view_.audit = counts;
    on_view_(view_);
  };
  handlers.on_rejections = [this](RejectionSummary summary) {
    view_.rejections = std::make_shared<const RejectionSummary>(std::move(summary));
    on_view_(view_);
  };
  handlers.on_event = [this](const kube::RejectionEvent& event, bool is_new) {
    if (events_) events_->Write(event, is_new);
  };
  return handlers;
}

void Publisher::OnEventProblem(const Problem& problem) {
  const Problem before = std::exchange(view_.event_problem, problem);
  if (before == problem) return;
  if (before.empty()) Log(Severity::kWarning, problem.Within("rejected pods get no Event").Text());
  ShareView();
}

void Publisher::Compose() {
  if (!view_.snapshot || !live_->ready()) return;
  const snapshot::Snapshot& snapshot = *view_.snapshot;
  cnr::Report merged = composer_.Compose(snapshot, live_->Contributions(snapshot));
  view_.reporters = composer_.outcomes();

  const DesiredCnr next = NextCnr({.report = view_.report, .object = view_.cnr}, std::move(merged), agent_ready_,
                                  snapshot, std::chrono::system_clock::now());
  if (next.object != view_.cnr) {
    view_.report = next.report;
    view_.cnr = next.object;
    // Without a Node to own it, the object would never be removed.
    if (uploader_) uploader_->Publish(snapshot.node ? view_.cnr : nullptr);
  }
  PublishNrt();
  ShareView();
}

void Publisher::PublishNrt() {
  if (!nrt_uploader_) return;
  auto next =
      NextNrt(nrt_, view_.reporters, *view_.snapshot, settings_.nrt_informer.value_or(cnr::InformerMode::kShared));
  if (next == nrt_) return;
  nrt_ = std::move(next);
  nrt_uploader_->Publish(nrt_);
}

void Publisher::ShareView() {
  if (uploader_) {
    cnr::UploadStatus status = uploader_->Status();
    status.writes += earlier_cnr_writes_;
    LogNewWrite("CNR", view_.upload, status);
    const int64_t updates_before = view_.upload ? view_.upload->updates : 0;
    if (status.updates != updates_before) view_.instruments->lag_seconds.Observe(status.last_lag.count());
    view_.upload = std::move(status);
    view_.api_errors = client_->errors();
    for (const auto& [code, count] : earlier_api_errors_) view_.api_errors[code] += count;
  }
  if (nrt_uploader_) {
    cnr::UploadStatus status = nrt_uploader_->Status();
    status.writes += earlier_nrt_writes_;
    LogNewWrite(cnr::kNrtKind.name, view_.nrt_upload, status);
    view_.nrt_upload = std::move(status);
  }
  problems_.Update(ProblemsOf(view_));
  view_.model = std::make_shared<LazyModel>();
  on_view_(view_);
}

}  // namespace agent
