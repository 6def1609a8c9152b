#include "reporters/composer.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "cnr/conditions.h"
#include "cnr/merge.h"
#include "io/loop.h"
#include "reporters/gate.h"

namespace reporters {
namespace {

constexpr size_t kFailuresNamed = 20;

// An empty list is neither zero nor free, and a missing one would crash Katalyst's scheduler.
void ForgetAllocatable(cnr::Zones& zones) {
  for (auto& [id, zone] : zones) {
    if (id.type == cnr::kNumaZone || id.type == cnr::kL3Zone) zone.resources.allocatable.emplace();
    ForgetAllocatable(zone.children);
  }
}

// Katalyst's scheduler indexes an array by NUMA id, and skips a node whose policy is None.
void ShieldScheduler(cnr::Report& report) {
  topology::NumaSet ids;
  for (const auto& [root, socket] : report.zones) {
    for (const auto& [id, zone] : socket.children) {
      if (root.type != cnr::kSocketZone || id.type != cnr::kNumaZone) continue;
      ids.Insert(ParseInteger<uint16_t>(id.name).value_or(UINT16_MAX));
    }
  }
  unsigned expected = 0;
  const bool dense = std::ranges::all_of(ids, [&](unsigned id) { return id == expected++; });
  const std::string policy = report.topology_policy.value_or("None");
  if (dense || policy == "None") return;
  report.topology_policy = "None";
  report.properties["topology_policy"] = {.values = {policy}};
  cnr::SetCondition(report.conditions, "TopologyPolicyPublished",
                    {"False", "SparseNumaIds",
                     fmt::format("the policy is {}, but is published as None: Katalyst's scheduler crashes unless the "
                                 "NUMA ids under sockets are 0 to n-1, and here they are {}",
                                 policy, ids.ToString())});
}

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
  return failures.empty() ? cnr::Condition{"True", "AllHealthy"}
                          : cnr::Condition{"False", reason, Join(failures, " | ")};
}

}  // namespace

Composer::Composer(std::vector<Reporter> reporters) : reporters_(std::move(reporters)) {
  for (const Reporter& reporter : reporters_) outcomes_.push_back({.name = std::string(reporter.name)});
}

// Content whose zones the machine lacks is a failure like any other: the source's last good content stands.
std::vector<Contribution> Composer::Placed(std::span<const Contribution> contributions, const cnr::Zones& built_in) {
  std::vector<Contribution> placed(contributions.begin(), contributions.end());
  std::map<std::string, Contribution> good;
  for (Contribution& one : placed) {
    if (!one.weight || !one.report) continue;
    std::vector<Contribution> candidates = {one};
    if (const auto last = last_good_.find(one.name); last != last_good_.end()) candidates.push_back(last->second);
    one.report.reset();
    for (const Contribution& candidate : candidates) {
      try {
        one.report = candidate.report->zones.empty()
                         ? candidate.report
                         : std::make_shared<const cnr::Report>(Aligned(*candidate.report, built_in));
        one.weight = candidate.weight;
        good[one.name] = candidate;
        break;
      } catch (const std::runtime_error& error) {
        if (&candidate == candidates.data()) one.health.Failed(ProblemOf(error));
      }
    }
  }
  last_good_ = std::move(good);
  return placed;
}

void Composer::Add(std::span<const Contribution> contributions, cnr::Report& merged) {
  // All are placed before any is merged, so that one cannot add to the hardware's zones for the next.
  const std::vector<Contribution> placed = Placed(contributions, merged.zones);
  const std::vector<size_t> too_much = TooMuchTogether(placed);
  for (size_t i = 0; i < placed.size(); ++i) {
    const auto start = std::chrono::steady_clock::now();
    const Contribution& one = placed[i];
    Outcome& outcome =
        outcomes_.emplace_back(Outcome{one.name, one.health, {}, one.report, one.weight.has_value(), one.note});
    try {
      if (std::ranges::count(too_much, i) > 0)
        Fail("its content does not fit into the object beside the other reporters'");
      if (outcome.report) cnr::Merge(merged, *outcome.report);
    } catch (const std::runtime_error& error) {
      outcome.health.Failed(ProblemOf(error));
      outcome.report.reset();
    }
    outcome.duration = Since(start);
  }
}

cnr::Report Composer::Compose(const snapshot::Snapshot& snapshot, std::span<const Contribution> contributions) {
  cnr::Report merged;
  outcomes_.resize(reporters_.size());
  for (size_t i = 0; i < reporters_.size(); ++i) {
    const auto start = std::chrono::steady_clock::now();
    std::shared_ptr<const cnr::Report>& report = outcomes_[i].report;
    try {
      report = std::make_shared<const cnr::Report>(reporters_[i].report(snapshot));
      outcomes_[i].health.Succeeded(std::chrono::system_clock::now());
    } catch (const std::exception& error) {
      outcomes_[i].health.Failed(ProblemOf(error));
      // What it said while there was no kubelet is no account of one that has since appeared.
      if (reporters_[i].knows_allocations && (!report || report->zones.empty())) merged.allocations_unknown = true;
    }
    outcomes_[i].duration = Since(start);
    if (report) cnr::Merge(merged, *report);
  }
  if (snapshot.kubelet_presence == snapshot::KubeletPresence::kIgnored && snapshot.node) {
    merged.resources.allocatable.emplace();
    ForgetAllocatable(merged.zones);
    merged.conditions["AllocationsComplete"] = {"False", "KubeletReporterOff",
                                                "what pods may have and hold is unknown"};
  }
  Add(contributions, merged);
  if (merged.allocations_unknown) {
    merged.resources.allocatable.emplace();
    ForgetAllocatable(merged.zones);
  }
  ShieldScheduler(merged);
  cnr::SetCondition(merged.conditions, "SourcesHealthy", HealthCondition(snapshot.sources, outcomes_));
  return merged;
}

}  // namespace reporters
