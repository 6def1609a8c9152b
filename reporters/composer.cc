#include "reporters/composer.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "base/time.h"
#include "cnr/conditions.h"
#include "cnr/merge.h"
#include "reporters/gate.h"
#include "reporters/node_attributes.h"
#include "reporters/scheduler_safety.h"

namespace reporters {
namespace {

constexpr size_t kFailuresNamed = 20;

std::chrono::microseconds Since(Instant start) {
  return std::chrono::duration_cast<std::chrono::microseconds>(std::chrono::steady_clock::now() - start);
}

cnr::Condition HealthCondition(const std::vector<snapshot::SourceHealth>& sources,
                               const std::vector<Outcome>& outcomes) {
  std::vector<std::string> failures;
  for (const auto& [source, health] : sources) {
    if (!health.error.empty()) failures.push_back(fmt::format("source {}: {}", NameOf(source), health.error.Text()));
  }
  const char* reason = failures.empty() ? "ReporterFailing" : "SourceFailing";
  for (const Outcome& outcome : outcomes) {
    if (!outcome.health.error.empty())
      failures.push_back(fmt::format("reporter {}: {}", outcome.name, Excerpt(outcome.health.error.Text(), 400)));
  }
  if (failures.size() > kFailuresNamed) {
    failures[kFailuresNamed] = fmt::format("and {} more; see `cnr-agent status`", failures.size() - kFailuresNamed);
    failures.resize(kFailuresNamed + 1);
  }
  if (failures.empty()) return {.status = "True", .reason = "AllHealthy"};
  return {.status = "False", .reason = reason, .message = fmt::to_string(fmt::join(failures, " | "))};
}

// The report with its zones where the machine has them. Fails if it names one that the machine lacks.
std::shared_ptr<const cnr::Report> AlignedReport(const Contribution& outside, const cnr::Zones& built_in) {
  if (outside.report->zones.empty()) return outside.report;
  return std::make_shared<const cnr::Report>(Aligned(*outside.report, built_in));
}

}  // namespace

Composer::Composer(std::vector<Reporter> reporters, bool safe_policy)
    : reporters_(std::move(reporters)), safe_policy_(safe_policy) {
  for (const Reporter& reporter : reporters_) outcomes_.push_back({.name = std::string(reporter.name)});
}

cnr::Report Composer::Compose(const snapshot::Snapshot& snapshot, std::span<const Contribution> contributions) {
  cnr::Report merged = RunBuiltIn(snapshot);
  if (snapshot.kubelet_presence == snapshot::KubeletPresence::kIgnored && snapshot.node) {
    ForgetAllocatable(merged);
    merged.conditions["AllocationsComplete"] = {
        .status = "False", .reason = "KubeletReporterOff", .message = "what pods may have and hold is unknown"};
  }
  AddContributions(contributions, merged);
  if (merged.allocations_unknown) ForgetAllocatable(merged);
  SetNodeAttributes(snapshot, merged);
  HidePolicyIfNumaIdsHaveGaps(merged);
  if (safe_policy_) AvoidHazardOfPolicy(snapshot, merged);
  cnr::SetCondition(merged.conditions, "SourcesHealthy", HealthCondition(snapshot.sources, outcomes_));
  return merged;
}

cnr::Report Composer::RunBuiltIn(const snapshot::Snapshot& snapshot) {
  cnr::Report merged;
  outcomes_.resize(reporters_.size());
  for (size_t i = 0; i < reporters_.size(); ++i) {
    const Reporter& reporter = reporters_[i];
    Outcome& outcome = outcomes_[i];
    const auto start = std::chrono::steady_clock::now();
    try {
      outcome.report = std::make_shared<const cnr::Report>(reporter.report(snapshot));
      outcome.health.Succeeded(std::chrono::system_clock::now());
    } catch (const std::exception& error) {
      outcome.health.Failed(ProblemOf(error));
      // What it said while there was no kubelet is no account of one that has since appeared.
      const bool has_last_good = outcome.report && !outcome.report->zones.empty();
      if (reporter.knows_allocations && !has_last_good) merged.allocations_unknown = true;
    }
    outcome.duration = Since(start);
    if (outcome.report) cnr::Merge(merged, *outcome.report);
  }
  return merged;
}

// They go with the allocations: while the last good ones of those stand, so do these.
void Composer::SetNodeAttributes(const snapshot::Snapshot& snapshot, cnr::Report& merged) {
  RemoveNodeAttributes(merged.zones);
  const auto reporter = std::ranges::find_if(reporters_, &Reporter::knows_allocations);
  if (reporter == reporters_.end() || merged.allocations_unknown) return;
  if (outcomes_[static_cast<size_t>(reporter - reporters_.begin())].health.Good()) {
    node_attributes_ = AddNodeAttributes(snapshot, merged.zones);
  } else if (cnr::Zone* const socket = cnr::FirstSocket(merged.zones)) {
    socket->attributes.insert(node_attributes_.begin(), node_attributes_.end());
  }
}

void Composer::AddContributions(std::span<const Contribution> contributions, cnr::Report& merged) {
  // All are placed before any is merged, so that one cannot add to the hardware's zones for the next.
  std::vector<Contribution> placed;
  std::map<std::string, Contribution> good;
  for (const Contribution& one : contributions) {
    const bool has_outside_content = one.weight && one.report;
    placed.push_back(has_outside_content ? Place(one, merged.zones, good) : one);
  }
  last_good_ = std::move(good);

  for (const size_t position : TooMuchTogether(placed)) {
    placed[position].health.Failed({"its content does not fit into the object beside the other reporters'"});
    placed[position].report.reset();
  }
  for (const Contribution& one : placed) {
    const auto start = std::chrono::steady_clock::now();
    if (one.report) cnr::Merge(merged, *one.report);
    Outcome& outcome = outcomes_.emplace_back();
    outcome.name = one.name;
    outcome.origin = one.origin;
    outcome.health = one.health;
    outcome.report = one.report;
    outcome.note = one.note;
    outcome.duration = Since(start);
  }
}

// Content whose zones the machine lacks is a failure like any other: the reporter's last good content stands. Whichever
// could be placed is added to `good`.
Contribution Composer::Place(const Contribution& outside, const cnr::Zones& built_in,
                             std::map<std::string, Contribution>& good) const {
  Contribution placed = outside;
  try {
    placed.report = AlignedReport(outside, built_in);
    good[outside.name] = outside;
    return placed;
  } catch (const Error& error) {
    placed.health.Failed(error.problem());
    placed.report.reset();
  }
  const auto last = last_good_.find(outside.name);
  if (last == last_good_.end()) return placed;
  try {
    placed.report = AlignedReport(last->second, built_in);
    placed.weight = last->second.weight;
    good[outside.name] = last->second;
  } catch (const Error&) {
    placed.report.reset();  // The machine has changed since.
  }
  return placed;
}

}  // namespace reporters
