#include "agent/auditor.h"

#include <fmt/core.h>

#include <exception>
#include <optional>
#include <string>
#include <utility>

#include "agent/log.h"
#include "estimator/fit/explanation_text.h"

namespace agent {
namespace {

std::string OutcomeText(const std::string& rejection_reason) {
  return rejection_reason.empty() ? "admitted" : "rejected with " + rejection_reason;
}

std::string DisagreementText(const estimator::Finding& finding) {
  const auto& predicted = finding.answer.workloads.front().verdict.rejection;
  return fmt::format("{} was {}, but the model would have had it {}", finding.pod, OutcomeText(finding.kubelet_reason),
                     OutcomeText(predicted ? predicted->reason : ""));
}

// A fault of the model's must not end the agent, whose reports do not depend on it.
std::optional<estimator::Finding> CheckOrLog(const estimator::Decision& decision) {
  try {
    return estimator::Check(decision);
  } catch (const std::exception& error) {
    Log(Severity::kError, fmt::format("cannot check the model against the kubelet's decision on {}: {}",
                                      decision.pod->FullName(), error.what()));
    return std::nullopt;
  }
}

}  // namespace

void Auditor::TakeOver(Auditor& before) {
  tracker_ = std::move(before.tracker_);
  waiting_ = std::move(before.waiting_);
  counts_ = before.counts_;
}

void Auditor::Observe(const std::shared_ptr<const snapshot::Snapshot>& snapshot) {
  for (estimator::Decision& decision : tracker_.Observe(snapshot)) {
    if (waiting_.size() < kMaxWaiting) waiting_.push_back(std::move(decision));
  }
  if (!check_) CheckNext();
}

void Auditor::CheckNext() {
  check_.reset();
  if (waiting_.empty()) return;
  auto finding = std::make_shared<std::optional<estimator::Finding>>();
  auto work = [finding, decision = std::move(waiting_.front())] { *finding = CheckOrLog(decision); };
  waiting_.pop_front();
  check_ = loop_.InBackground(std::move(work), [this, finding] {
    if (*finding) Record(**finding);
    CheckNext();
  });
}

void Auditor::Record(const estimator::Finding& finding) {
  ++counts_.checked;
  if (finding.agreed) {
    if (!finding.kubelet_reason.empty()) {
      Log(Severity::kInfo, fmt::format("{} was {}: {}", finding.pod, OutcomeText(finding.kubelet_reason),
                                       ExplanationLine(finding.answer.workloads.front())));
    }
  } else if (finding.conclusive) {
    ++counts_.disagreements;
    Log(Severity::kWarning, DisagreementText(finding));
  } else {
    ++counts_.inconclusive;
    Log(Severity::kInfo, DisagreementText(finding) + ", given that " + finding.answer.caveats.front().text);
  }
  on_counts_(counts_);
}

}  // namespace agent
