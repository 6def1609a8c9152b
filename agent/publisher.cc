#include "agent/publisher.h"

#include <algorithm>

#include "agent/api/instruments.h"
#include "agent/api/status.h"
#include "base/error.h"
#include "cnr/conditions.h"
#include "cnr/upload/nrt.h"
#include "estimator/fit/explanation_text.h"
#include "reporters/builtin/staleness.h"

namespace agent {
namespace {

void Record(const estimator::Finding& finding, AuditCounts& counts) {
  const estimator::WorkloadFit& fit = finding.answer.workloads.front();
  const auto verdict = [](const std::string& reason) {
    return reason.empty() ? "admitted" : "rejected with " + reason;
  };
  ++counts.checked;
  if (!finding.agreed) {
    ++(finding.conclusive ? counts.disagreements : counts.inconclusive);
    Log(finding.conclusive ? Severity::kWarning : Severity::kInfo,
        fmt::format("{} was {}, but the model would have had it {}{}", finding.pod, verdict(finding.kubelet_reason),
                    verdict(fit.verdict.rejection ? fit.verdict.rejection->reason : ""),
                    finding.conclusive ? "" : ", given that " + finding.answer.caveats.front().text));
  } else if (!finding.kubelet_reason.empty()) {
    Log(Severity::kInfo,
        fmt::format("{} was {}: {}", finding.pod, verdict(finding.kubelet_reason), ExplanationLine(fit)));
  }
}

void Refresh(const char* kind, const cnr::Uploader& uploader, std::optional<cnr::UploadStatus>& status) {
  const int64_t writes_before = status ? status->writes : 0;
  if (status.emplace(uploader.Status()).writes != writes_before)
    Log(writes_before == 0 ? Severity::kInfo : Severity::kDebug, fmt::format("wrote the {}", kind));
}

}  // namespace

Publisher::Publisher(io::Loop& loop, io::Transport& transport, Settings settings, Instruments& instruments,
                     std::function<void(const View&)> on_view)
    : loop_(loop),
      transport_(transport),
      settings_(std::move(settings)),
      observer_settings_(ToObserverSettings(settings_)),
      on_view_(std::move(on_view)),
      composer_(settings_.reporters) {
  view_.instruments = &instruments;
  view_.node_name = observer_settings_.node_name;
  if (auto cluster = kube::FindCluster(settings_.kubeconfig)) {
    view_.cluster = std::make_shared<const kube::Cluster>(*cluster);
    client_.emplace(loop_, transport_, std::move(*cluster));
    view_.publishing = settings_.publish;
  }
}

void Publisher::Start(Publisher* before) {
  observer_.emplace(loop_, transport_, client_ ? &*client_ : nullptr, observer_settings_,
                    [this](auto snapshot) { OnSnapshot(std::move(snapshot)); });
  if (before != nullptr && before->settings_.live == settings_.live) {
    live_ = std::move(before->live_);
    live_->SetHandler([this] { Report(); });
  } else {
    live_ = std::make_unique<reporters::LiveReporters>(loop_, transport_, settings_.live, [this] { Report(); });
  }
  const auto start = [this](std::optional<cnr::Uploader>& uploader, const cnr::ObjectKind& kind) {
    const cnr::Uploader::Options options{.kind = kind, .node_name = view_.node_name, .dry_run = !view_.publishing};
    uploader.emplace(loop_, *client_, options, [this] { Share(); });
  };
  if (client_) start(uploader_, cnr::kCnrKind);
  if (client_ && settings_.publish_nrt) start(nrt_uploader_, cnr::kNrtKind);
  Share();
}

void Publisher::PublishStop() {
  stopping_ = true;
  uploader_->FinishQuickly();
  Report();
}

void Publisher::OnSnapshot(std::shared_ptr<const snapshot::Snapshot> snapshot) {
  const auto before = std::exchange(view_.snapshot, std::move(snapshot));
  live_->Follow(view_.snapshot);
  if (!reporters::NeedsComposing(settings_.reporters, before.get(), *view_.snapshot)) {
    ReportNrt();
    Share();
  } else {
    Report();
  }
  for (const estimator::Finding& finding : audit_.Observe(view_.snapshot)) {
    Record(finding, view_.audit);
    on_view_(view_);
  }
}

void Publisher::Report() {
  if (!view_.snapshot || !live_->ready()) return;
  const snapshot::Snapshot& snapshot = *view_.snapshot;
  cnr::Report report = composer_.Compose(snapshot, live_->Contributions(snapshot));
  view_.reporters = composer_.outcomes();
  cnr::SetCondition(report.conditions, "AgentReady",
                    stopping_
                        ? cnr::Condition{"False", "Stopped", "the agent has stopped, so this object may be out of date"}
                        : cnr::Condition{"True", "Running"});
  cnr::StampConditions(report.conditions, view_.report ? view_.report->conditions : cnr::Conditions(),
                       FormatTime(std::chrono::system_clock::now()));
  const std::string node_uid = snapshot.node ? snapshot.node->uid : "";
  if (!view_.cnr || report != *view_.report || node_uid != view_.cnr->node_uid) {
    view_.cnr = std::make_shared<const cnr::DesiredObject>(
        cnr::DesiredObject{cnr::ToJson(report, view_.node_name), node_uid, report.allocations_unknown,
                           snapshot.HasKubelet() && !report.topology_policy});
    view_.report = std::make_shared<const cnr::Report>(std::move(report));
    if (uploader_) uploader_->Publish(snapshot.node ? view_.cnr : nullptr);
  }
  ReportNrt();
  Share();
}

// It has no place for a condition, so while the kubelet's state is unknown or stale it stays as it is.
void Publisher::ReportNrt() {
  if (!nrt_uploader_) return;
  const snapshot::Snapshot& snapshot = *view_.snapshot;
  const auto kubelet = std::ranges::find(view_.reporters, "kubelet", [](const auto& outcome) { return outcome.name; });
  if (!snapshot.node) {
    if (std::exchange(nrt_, nullptr)) nrt_uploader_->Publish(nullptr);
    return;
  }
  const bool current = std::ranges::all_of(
      snapshot.sources, [](const auto& one) { return one.source != snapshot::Source::kKubelet || one.health.Good(); });
  if (!current || !snapshot.kubelet || kubelet == view_.reporters.end() || !kubelet->health.Good()) return;
  cnr::DesiredObject desired{cnr::NrtJson(snapshot, *kubelet->report), snapshot.node->uid};
  if (nrt_ && nrt_->object == desired.object && nrt_->node_uid == desired.node_uid) return;
  nrt_uploader_->Publish(nrt_ = std::make_shared<const cnr::DesiredObject>(std::move(desired)));
}

void Publisher::Share() {
  if (uploader_) {
    const int64_t updates_before = view_.upload ? view_.upload->updates : 0;
    Refresh("CNR", *uploader_, view_.upload);
    if (view_.upload->updates != updates_before) view_.instruments->lag_seconds.Observe(view_.upload->last_lag.count());
    view_.api_errors = client_->errors();
  }
  if (nrt_uploader_) Refresh(cnr::kNrtKind.name, *nrt_uploader_, view_.nrt_upload);
  problems_.Update(ProblemsOf(view_));
  view_.model = std::make_shared<LazyModel>();
  on_view_(view_);
}

}  // namespace agent
