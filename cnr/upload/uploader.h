#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "cnr/upload/cnr_kind.h"
#include "cnr/upload/live_object.h"
#include "cnr/upload/patcher.h"
#include "cnr/upload/upload_status.h"
#include "cnr/upload/write_pacer.h"
#include "cnr/upload/write_retries.h"
#include "kube/client/watch.h"

namespace cnr {

// Keeps one node's object in the API server as desired. One request is in flight at a time, and it always carries the
// newest state. Nothing is sent while the object is right. It never gives up.
//
// Every state ends in a comparison of the live object with the target, unless this says otherwise:
//
//   kIdle        Nothing to write. Left when the desired or the live object changes.
//   kDue         A comparison is about to come, or comes when the WritePacer lets the next write go.
//   kWriting     A lost race leads to kRereading, and any other refusal to kBackingOff.
//   kRereading   Fetching the version that won the race. A failure leads to kBackingOff.
//   kBackingOff  After races without end, it leads to kRereading.
//
// A change does not interrupt the last three, since the comparison that follows them will see it.
class Uploader {
 public:
  struct Options {
    ObjectKind kind;
    std::string node_name;
    bool dry_run = false;  // It only watches.
  };

  // `on_status` is called from the loop whenever Status() may have changed.
  Uploader(io::Loop& loop, kube::ApiClient& client, Options options, std::function<void()> on_status);

  // Call it on a change only. Null stops all writing, for as long as the Node is missing.
  void Publish(std::shared_ptr<const DesiredObject> desired);
  // For the last writes before an exit. Ends the wait that is under way, be it pacing, backoff or a Retry-After. From
  // then on nothing is paced, and a failure is retried within 250 ms. A request in flight is still awaited.
  void FinishQuickly();

  UploadStatus Status() const;

 private:
  enum class State : uint8_t { kIdle, kDue, kWriting, kRereading, kBackingOff };
  // The oldest change of the desired object that has not got through.
  struct PendingUpdate {
    Instant since;
    int64_t writes_before = 0;
  };

  kube::Watch::Reaction ReadList(const kube::Watch::Items& items);
  kube::Watch::Reaction ReadEvent(JsonView object, bool deleted);
  void OnChange();

  void CompareAfter(Duration delay);
  void Compare();
  void OnInSync();
  void NameCompetingWriter();

  void WriteOrWait(Part part, Json target, const Json& patch);
  void Write(Part part, Json target, const Json& patch);
  void OnAccepted(Part part, const Json& target, const io::HttpReply& reply);
  void OnRefused(const WritePacer::Write& write, const io::HttpReply& reply);

  void Reread();
  void OnReread(const std::shared_ptr<const Json>& live_before, const io::HttpReply& reply);

  void ReportAndBackOff(Problem problem, const io::HttpReply& reply);
  void BackOff(const io::HttpReply& reply, std::function<void()> then);

  io::Loop& loop_;
  kube::ApiClient& client_;
  Options options_;
  std::function<void()> on_status_;

  LiveObject live_;
  Patcher patcher_;
  WritePacer pacer_;
  WriteRetries retries_;

  State state_ = State::kIdle;
  io::Pending step_;  // The timer or the request that ends the state.
  bool finishing_ = false;
  Part first_part_ = Part::kObject;  // The one to compare first.
  std::optional<PendingUpdate> pending_update_;
  UploadStatus status_;
  io::Pending forget_competing_writer_;
  kube::Watch watch_;
};

}  // namespace cnr
