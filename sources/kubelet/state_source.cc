#include "sources/kubelet/state_source.h"

#include <chrono>
#include <utility>

namespace sources {
namespace {

// How long the kubelet is left alone to admit a pod.
constexpr Duration kAdmission = Duration(100);
// How long a half-written allocation, or a refusal by the rate limit, is taken for a passing thing.
constexpr Duration kLongestDoubt = Duration(200);
// How long the kubelet may take to see that a device plugin has hung up.
constexpr Duration kKubeletNotices = Duration(300);

}  // namespace

StateSource::StateSource(io::Loop& loop, io::Transport& transport, const KubeletSettings& settings, bool has_api,
                         Handlers handlers)
    : loop_(loop),
      settings_(settings),
      has_api_(has_api),
      handlers_(std::move(handlers)),
      watch_(loop, settings, [this](KubeletEvent event) { OnKubeletEvent(event); }),
      rounds_(loop, {.start_round = [this] { StartRound(); }, .on_idle_too_long = [this] { RefreshAllocatable(); }}),
      client_(transport, PodResourcesSocket(settings),
              [this](const PodResourcesClient::Failure& failure) { OnCallFailed(failure); }),
      reader_(settings),
      ledger_(has_api) {}

void StateSource::Refresh() { rounds_.Want(Duration::zero()); }

void StateSource::RefreshSoon() { rounds_.Want(kAdmission); }

void StateSource::RefreshAllocatable() {
  allocatable_stale_ = true;
  Refresh();
}

StateSource::Standing StateSource::standing() const {
  if (absent_) return Standing::kAbsent;
  if (!state()) return Standing::kUnread;
  switch (health_.state()) {
    case DebouncedHealth::State::kGood: return Standing::kCurrent;
    case DebouncedHealth::State::kFaltering: return Standing::kFaltering;
    case DebouncedHealth::State::kFailing: return Standing::kFailing;
    case DebouncedHealth::State::kRecovering: return Standing::kRecovering;
    case DebouncedHealth::State::kUntried: break;
  }
  return Standing::kUnread;
}

void StateSource::OnKubeletEvent(KubeletEvent event) {
  if (event == KubeletEvent::kMayHaveRestarted) {
    RefreshAllocatable();
    return;
  }
  if (event == KubeletEvent::kPluginGone) {
    // The kubelet may notice later than we do, so it is asked twice.
    RefreshAllocatable();
    after_plugin_ = loop_.After(kKubeletNotices, [this] { RefreshAllocatable(); });
    return;
  }
  if (event == KubeletEvent::kDevicesWritten) allocatable_stale_ = true;
  // Through the loop, so that events that come together cost one reading.
  new_allocations_ = loop_.After({}, [this] { TakeNewAllocations(); });
  RefreshSoon();
}

// Judged by the last List, new entries can only count as held.
void StateSource::TakeNewAllocations() {
  if (standing() != Standing::kCurrent) return;
  if (const Problem problem = ReadFiles(); !problem.empty()) return;
  kube::Reconciliation result = ledger_.Reconcile(*reader_.files(), allocatable_, handlers_.api_pods());
  if (result.torn || !result.awaited_pod.empty()) return;
  const bool changed = ledger_.Adopt(std::move(result));
  if (changed) handlers_.on_change();
}

void StateSource::StartRound() {
  watch_.WatchFolders();
  const bool was_absent = absent_;
  absent_ = !has_api_ && !AnyTraceOfKubelet(settings_);
  if (absent_) {
    ledger_.DropState();
    EndRound({.changed = !was_absent});
    return;
  }
  // So that the first List can already show which entries are stale. A failure here comes again after the List.
  if (!state()) reader_.Read(/*has_devices=*/false);
  if (allocatable_stale_) {
    AskAllocatable();
  } else {
    AskList();
  }
}

void StateSource::AskAllocatable() {
  allocatable_stale_ = false;
  watch_.WatchDevicePlugins();  // First, so that none can go unnoticed between the answer and the watch.
  rounds_.CountCall();
  client_.GetAllocatable([this](kube::Allocatable allocatable) {
    allocatable_ = std::move(allocatable);
    AskList();
  });
}

void StateSource::AskList() {
  rounds_.CountCall();
  client_.List([this, uids_before = reader_.Uids()](kube::PodList list) {
    ledger_.TakeList(std::move(list), uids_before);
    OnListed();
  });
}

void StateSource::OnCallFailed(const PodResourcesClient::Failure& failure) {
  allocatable_stale_ = true;
  // Another client's burst can use up the kubelet's limit. That is a failure only if it lasts.
  if (failure.rate_limited && WaitOutDoubt()) return;
  EndRound({.problem = failure.problem});
}

void StateSource::OnListed() {
  const Problem file_problem = ReadFiles();
  if (reader_.files() == nullptr) {
    EndRound({.problem = file_problem});
    return;
  }
  const KubeletRun run = ReadKubeletRun(settings_);
  if (const Problem starting = WhyStillStarting(*reader_.files(), run); !starting.empty()) {
    allocatable_stale_ = true;
    EndRound({.problem = starting});
    return;
  }
  NoticeRestart(run);
  watch_.WatchProcess();
  ReconcileRound(run, file_problem);
}

Problem StateSource::WhyStillStarting(const kube::StateFiles& files, const KubeletRun& run) const {
  // The kubelet serves before its managers have started, and they then have nothing to give.
  if (files.cpu.is_static && allocatable_.cpus.empty())
    return {.cause = "the kubelet has not finished starting", .fix = "if this lasts, see its log"};
  if (state()) return {};
  return DevicePluginGrace::WhyTooEarly(files.devices.resources, allocatable_.devices, run.age);
}

void StateSource::NoticeRestart(const KubeletRun& run) {
  if (kubelet_started_ == run.started) return;
  kubelet_started_ = run.started;
  if (state()) plugins_.Begin(state()->healthy_devices, loop_.Now());
  handlers_.on_restart();
}

// Where a file has a problem, its last good content takes part.
void StateSource::ReconcileRound(const KubeletRun& run, const Problem& file_problem) {
  const Problem awaited_plugin = plugins_.KeepAwaited(allocatable_.devices, loop_.Now());
  if (!awaited_plugin.empty()) allocatable_stale_ = true;

  ledger_.Corroborate(run, handlers_.api_is_current(), PodsWithFolder(settings_));
  kube::Reconciliation result = ledger_.Reconcile(*reader_.files(), allocatable_, handlers_.api_pods());
  if (!result.awaited_pod.empty()) {
    ledger_.PassOver(result);
    EndRound(
        {.problem = {
             .cause = fmt::format("the kubelet's state files lack the running pod {}, which it has yet to admit again",
                                  result.awaited_pod),
             .fix =
                 "if this lasts, check that the kubelet reaches the API server, and that the node's name is right"}});
    return;
  }
  if (!result.torn) doubting_since_.reset();
  if (result.torn && file_problem.empty() && WaitOutDoubt()) return;

  const bool unsettled = result.disputed || result.torn;
  const bool changed = ledger_.Adopt(std::move(result), /*all_files_read=*/file_problem.empty());
  EndRound(
      {.problem = file_problem.empty() ? awaited_plugin : file_problem, .changed = changed, .unsettled = unsettled});
}

void StateSource::EndRound(const RoundResult& result) {
  const DebouncedHealth::Outcome outcome = health_.Record({.problem = result.problem,
                                                           .at = loop_.Now(),
                                                           .wall_time = std::chrono::system_clock::now(),
                                                           .has_good_value = state() != nullptr});
  rounds_.EndRound({.repeat = result.unsettled || !result.problem.empty(),
                    .round_by = outcome.confirm_at,
                    .longest_idle = watch_.LongestSilence(/*pods_watched=*/has_api_)});
  if (result.changed || outcome.news) {
    handlers_.on_change();
  } else {
    handlers_.on_confirmed();
  }
}

bool StateSource::WaitOutDoubt() {
  if (!doubting_since_) doubting_since_ = loop_.Now();
  if (loop_.Now() - *doubting_since_ >= kLongestDoubt) return false;
  rounds_.EndRound({.repeat = true});
  return true;
}

Problem StateSource::ReadFiles() { return reader_.Read(/*has_devices=*/!allocatable_.devices.empty()); }

}  // namespace sources
