#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "cnr/report_json.h"
#include "cnr/upload/live_object.h"
#include "cnr/upload/patcher.h"
#include "cnr/upload/target.h"
#include "kube/client/watch.h"

namespace cnr {

inline constexpr const char* kFieldManager = "cnr-agent";

// A kind of object of which each node has one, under its own name.
struct ObjectKind {
  const char* name;
  kube::Resource resource;
  Json (*target)(JsonView live, const Wish& wish);  // As Target is for the CNR.
};

inline constexpr ObjectKind kCnrKind{"CustomNodeResource", kResource, Target};

struct UploadStatus {
  bool listed = false;               // The API server has said whether the object exists.
  std::shared_ptr<const Json> live;  // Null if it does not.
  std::shared_ptr<const Wish> wish;
  bool in_sync = false;
  int64_t writes = 0;
  int64_t updates = 0;                       // Times that news has got through.
  std::chrono::duration<double> last_lag{};  // And how long the last took.
  std::optional<WallTime> last_write;
  std::string error;
  std::string rival;  // Set while another writer keeps undoing ours.
};

// Keeps one node's object in the API server as wished. One request is in flight at a time, and it always carries the
// newest wish. Nothing is sent while the object is right.
class Uploader {
 public:
  // With `dry_run` it only watches.
  Uploader(io::Loop& loop, kube::ApiClient& client, const ObjectKind& kind, std::string node_name, bool dry_run,
           std::function<void()> on_status);

  // Call it on a change only. Null stops all writing, for as long as the Node is missing.
  void Publish(std::shared_ptr<const Wish> wish);
  // Ends every wait, for the last write before an exit.
  void Hurry();

  UploadStatus Status() const;

 private:
  void OnList(const kube::Watch::Items& items);
  void Wake();
  void Step();
  Duration Wait(Part part);
  void Write(Part part, Json target, const Json& patch);
  void OnWritten(Part part, const Json& target, const io::HttpReply& reply);
  void OnRefused(Part part, bool created, const io::HttpReply& reply);
  void Reread();
  void FailAndRetry(std::string error, const io::HttpReply& reply);

  io::Loop& loop_;
  kube::ApiClient& client_;
  ObjectKind kind_;
  std::string node_name_;
  bool dry_run_;
  std::function<void()> on_status_;

  LiveObject live_;
  Patcher patcher_;
  UploadStatus status_;
  // The parts in which a difference is our own news. In any other, it is somebody's edit to repair.
  std::set<Part> news_;
  // The part that completes the last write, and so need not wait: a new object lacks its status, and a condition
  // that has gone must leave the annotation.
  std::optional<Part> follow_up_;
  std::optional<std::pair<Instant, int64_t>> news_since_;  // With the count of writes then.
  Part first_part_ = Part::kObject;
  int conflicts_ = 0;
  bool busy_ = false;  // A request or a backoff is under way.
  bool hurried_ = false;
  io::Backoff backoff_ = kube::ApiBackoff();
  io::RateLimit news_limit_{4, Duration(100)};
  io::RateLimit repair_limit_{12, std::chrono::seconds(5)};
  io::Pending step_;
  io::Pending forget_rival_;
  kube::Watch watch_;
};

}  // namespace cnr
