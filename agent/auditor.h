#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "agent/api/view.h"
#include "agent/rejection_log.h"
#include "estimator/fit/audit.h"
#include "io/loop.h"

namespace agent {

// Checks the model against each admission and rejection on the node, logs what a person should know, and counts. The
// model runs in the background, one decision at a time, so that no report waits for it.
class Auditor {
 public:
  // More decisions than this are waiting only in a storm of rejections. Those beyond it go unchecked.
  static constexpr size_t kMaxWaiting = 256;

  struct Handlers {
    std::function<void(const AuditCounts&)> on_counts;
    std::function<void(RejectionSummary)> on_rejections;
    std::function<void(const kube::RejectionEvent&, bool is_new)> on_event;
  };

  Auditor(io::Loop& loop, Handlers handlers)
      : loop_(loop), handlers_(std::move(handlers)), rejections_(loop, handlers_.on_event) {}

  // Goes on where `before` is, which must then be destroyed.
  void TakeOver(Auditor& before);
  // Takes each snapshot in turn.
  void Observe(const std::shared_ptr<const snapshot::Snapshot>& snapshot);

 private:
  void CheckNext();
  void Record(const estimator::Finding& finding);

  io::Loop& loop_;
  Handlers handlers_;
  RejectionLog rejections_;
  estimator::DecisionTracker tracker_;
  std::deque<estimator::Decision> waiting_;
  AuditCounts counts_;
  io::Pending check_;  // Set while one is under way.
};

}  // namespace agent
