#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "agent/api/view.h"
#include "estimator/fit/audit.h"
#include "io/loop.h"

namespace agent {

// Checks the model against each admission and rejection on the node, logs what a person should know, and counts. The
// model runs in the background, one decision at a time, so that no report waits for it.
class Auditor {
 public:
  // More decisions than this are waiting only in a storm of rejections. Those beyond it go unchecked.
  static constexpr size_t kMaxWaiting = 256;

  Auditor(io::Loop& loop, std::function<void(const AuditCounts&)> on_counts)
      : loop_(loop), on_counts_(std::move(on_counts)) {}

  // Goes on where `before` is, which must then be destroyed.
  void TakeOver(Auditor& before);
  // Takes each snapshot in turn.
  void Observe(const std::shared_ptr<const snapshot::Snapshot>& snapshot);

 private:
  void CheckNext();
  void Record(const estimator::Finding& finding);

  io::Loop& loop_;
  std::function<void(const AuditCounts&)> on_counts_;
  estimator::DecisionTracker tracker_;
  std::deque<estimator::Decision> waiting_;
  AuditCounts counts_;
  io::Pending check_;  // Set while one is under way.
};

}  // namespace agent
