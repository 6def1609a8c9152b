#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "cnr/upload/uploader.h"
#include "kube/objects/rejection_event.h"
#include "reporters/composer.h"
#include "snapshot/snapshot.h"

namespace estimator {
struct NodeModel;
}

namespace agent {

class Instruments;

// Made by the first query that needs it, so that the event loop never pays for it.
struct LazyModel {
  std::mutex mutex;
  std::shared_ptr<const estimator::NodeModel> model;
};

// The kubelet's decisions that the model was checked against.
struct AuditCounts {
  int64_t checked = 0;
  int64_t disagreements = 0;
  int64_t inconclusive = 0;  // It judged otherwise, but had said that it might.
};

// The pods that the kubelet has rejected since the agent started.
struct RejectionSummary {
  std::map<std::string, int64_t> by_reason;
  std::vector<kube::RejectionEvent> last;  // By owner and reason, the newest first.
};

// What the socket answers from. Copies share the large parts, which never change.
struct View {
  std::string node_name;
  std::shared_ptr<const kube::Cluster> cluster;  // Null when standalone.
  bool publishing = false;
  // Both null until every source has answered or failed. The first is set first.
  std::shared_ptr<const snapshot::Snapshot> snapshot;
  std::shared_ptr<const cnr::DesiredObject> cnr;
  std::shared_ptr<const cnr::Report> report;  // The same, as values.
  std::vector<reporters::Outcome> reporters;
  std::optional<cnr::UploadStatus> upload;
  std::optional<cnr::UploadStatus> nrt_upload;
  std::map<long, int64_t> api_errors;
  Instruments* instruments = nullptr;
  AuditCounts audit;
  std::shared_ptr<const RejectionSummary> rejections;  // Null until there has been one.
  Problem event_problem;                               // Why the last Event could not be written.
  std::shared_ptr<LazyModel> model = std::make_shared<LazyModel>();
};

// Hands the newest view from the event loop to the socket's thread.
class SharedView {
 public:
  void Set(View view) {
    auto fresh = std::make_shared<const View>(std::move(view));
    const std::scoped_lock lock(mutex_);
    view_.swap(fresh);
  }
  std::shared_ptr<const View> Get() const {
    const std::scoped_lock lock(mutex_);
    return view_;
  }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const View> view_ = std::make_shared<const View>();
};

}  // namespace agent
