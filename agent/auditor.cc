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
  return fmt::format("{} was {}, but the agent predicted that it would be {}", finding.pod,
                     OutcomeText(finding.kubelet_reason), OutcomeText(predicted ? predicted->reason : ""));
}

// An Event is for the users of one namespace, who need not be allowed to know the pods of others.
estimator::WorkloadFit WithoutOtherNamespaces(estimator::WorkloadFit fit) {
  if (!fit.explanation) return fit;
  const std::string ours = fit.workload.pod->name_space + "/";
  for (estimator::Shortage& shortage : fit.explanation->shortages) {
    shortage.more_holders +=
        std::erase_if(shortage.holders, [&](const estimator::HeldAmount& held) { return !held.pod.starts_with(ours); });
  }
  return fit;
}

// Of a rejection, or of any decision with which the model disagrees.
RejectionLog::Account AccountOf(const estimator::Finding& finding) {
  const estimator::WorkloadFit& fit = finding.answer.workloads.front();
  if (finding.agreed) {
    return {.explanation = ExplanationLine(WithoutOtherNamespaces(fit)),
            .log_line =
                fmt::format("{} was {}: {}", finding.pod, OutcomeText(finding.kubelet_reason), ExplanationLine(fit))};
  }
  const std::string unexplained = "the agent cannot say what was short: " + DisagreementText(finding);
  if (finding.conclusive)
    return {.explanation = unexplained, .log_line = DisagreementText(finding), .severity = Severity::kWarning};
  return {.explanation = unexplained,
          .log_line = DisagreementText(finding) + ", given that " + finding.answer.caveats.front().text};
}

// A fault of the model's must not end the agent, whose reports do not depend on it.
std::optional<estimator::Finding> CheckOrLog(const estimator::Decision& decision) {
  try {
    return estimator::Check(decision);
  } catch (const std::exception& error) {
    Log(Severity::kError, fmt::format("cannot compare the agent's prediction with the kubelet's decision on {}: {}",
                                      decision.pod->FullName(), error.what()));
    return std::nullopt;
  }
}

}  // namespace

void Auditor::TakeOver(Auditor& before) {
  tracker_ = std::move(before.tracker_);
  waiting_ = std::move(before.waiting_);
  counts_ = before.counts_;
  rejections_.TakeOver(before.rejections_);
}

void Auditor::Observe(const std::shared_ptr<const snapshot::Snapshot>& snapshot) {
  if (rejections_.Observe(*snapshot)) handlers_.on_rejections(rejections_.Summary());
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
  if (!finding.agreed) ++(finding.conclusive ? counts_.disagreements : counts_.inconclusive);
  if (!finding.kubelet_reason.empty()) {
    rejections_.Explain(*finding.answer.workloads.front().workload.pod, finding.kubelet_reason, AccountOf(finding));
    handlers_.on_rejections(rejections_.Summary());
  } else if (!finding.agreed) {
    const RejectionLog::Account account = AccountOf(finding);
    Log(account.severity, account.log_line);
  }
  handlers_.on_counts(counts_);
}

}  // namespace agent
