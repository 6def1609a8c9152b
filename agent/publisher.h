#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "agent/api/view.h"
#include "agent/auditor.h"
#include "agent/desired_objects.h"
#include "agent/event_writer.h"
#include "agent/problem_log.h"
#include "agent/settings.h"

namespace agent {

// All that runs under one set of settings: from the sources, through the reporters, to the API server.
class Publisher {
 public:
  // Fails on settings or credentials that cannot work, and does nothing until Start. `on_view` gets each new view.
  Publisher(io::Loop& loop, io::Transport& transport, Settings settings, Instruments& instruments,
            std::function<void(const View&)> on_view);

  // `before` is the one that this replaces, if any. Its counts carry over. Where their settings are the same, its
  // smoothed figures, raised conditions and last good content carry over, and it must then be destroyed.
  void Start(Publisher* before = nullptr);
  // Whether there is a CNR of ours in which to say that the agent has stopped.
  bool HasPublished() const;
  // Sets AgentReady to False there. A later view shows the upload in sync once the API server has it.
  void PublishStop();

  const View& view() const { return view_; }

 private:
  void CountOnFrom(Publisher& before);
  void StartLiveReporters(Publisher* before);
  void StartUploader(std::optional<cnr::Uploader>& uploader, const cnr::ObjectKind& kind);
  void OnSnapshot(std::shared_ptr<const snapshot::Snapshot> snapshot);
  Auditor::Handlers AuditorHandlers();
  void OnEventProblem(const Problem& problem);
  // Runs the reporters, and publishes whatever has changed.
  void Compose();
  void PublishNrt();
  // Brings the view and the log up to date, and hands the view on.
  void ShareView();

  // In the order in which they need each other.
  io::Loop& loop_;
  io::Transport& transport_;
  Settings settings_;
  sources::ObserverSettings observer_settings_;
  std::function<void(const View&)> on_view_;
  std::optional<kube::ApiClient> client_;
  reporters::Composer composer_;
  std::optional<EventWriter> events_;  // Only while publishing.
  Auditor auditor_;
  cnr::Condition agent_ready_ = RunningCondition();
  std::shared_ptr<const cnr::DesiredObject> nrt_;  // The CNR's counterpart is in the view.
  View view_;
  // What had been counted before the last reload.
  std::map<long, int64_t> earlier_api_errors_;
  int64_t earlier_cnr_writes_ = 0;
  int64_t earlier_nrt_writes_ = 0;
  ProblemLog problems_;
  std::unique_ptr<reporters::LiveReporters> live_;
  std::optional<sources::Observer> observer_;
  std::optional<cnr::Uploader> uploader_;
  std::optional<cnr::Uploader> nrt_uploader_;
};

}  // namespace agent
