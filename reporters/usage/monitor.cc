#include "reporters/usage/monitor.h"

#include <set>
#include <string>
#include <utility>

#include "base/error.h"
#include "reporters/usage/node_counters.h"
#include "reporters/usage/node_metrics.h"

namespace reporters {
namespace {

// Long enough for the kernel's ticks to mean something, and short enough to wait for at a start.
constexpr Duration kFirstInterval(250);

// Makes the contribution anew. Returns whether its report or its health has changed.
template <typename Make>
bool Renew(Contribution& contribution, const Make& make) {
  try {
    cnr::Report report = make();
    const bool differs = !contribution.report || report != *contribution.report;
    if (differs) contribution.report = std::make_shared<const cnr::Report>(std::move(report));
    const bool recovered = contribution.health.Succeeded(std::chrono::system_clock::now());
    return recovered || differs;
  } catch (const std::runtime_error& error) {
    return contribution.health.Failed(ProblemOf(error));
  }
}

}  // namespace

UsageMonitor::UsageMonitor(io::Loop& loop, UsageSettings settings, std::function<void()> on_change)
    : loop_(loop),
      settings_(std::move(settings)),
      on_change_(std::move(on_change)),
      cgroups_(settings_.cgroup_root),
      headroom_(settings_.headroom),
      pressure_(settings_.pressure) {}

void UsageMonitor::Follow(std::shared_ptr<const snapshot::Snapshot> snapshot) {
  const bool started = snapshot_ != nullptr;
  snapshot_ = std::move(snapshot);
  if (started) return;
  const bool needs_an_interval = settings_.headroom_on || settings_.metrics_on;
  ready_ = !needs_an_interval;
  if (!needs_an_interval && !settings_.pressure_on) return;
  timer_ = loop_.After(kFirstInterval, [this] { Tick(); });
  Measure();
}

std::vector<Contribution> UsageMonitor::Contributions() const {
  std::vector<Contribution> all;
  for (const Contribution* one : {&of_headroom_, &of_metrics_, &of_pressure_}) {
    if (one->health.Tried()) all.push_back(*one);
  }
  return all;
}

Sample UsageMonitor::Take(bool all_pods) {
  Sample sample{.at = loop_.Now(), .memory = ReadNumaMemory(settings_.root, *snapshot_->machine)};
  if (settings_.pressure_on) {
    sample.cpu_stall = ReadStall(settings_.root, "cpu", "avg60");
    sample.memory_stall = ReadStall(settings_.root, "memory", "avg10");
  }
  // These two cost more than the rest, and an idle node can do without them.
  const auto may_count = [](const std::optional<double>& stall, const Thresholds& thresholds) {
    return stall && *stall >= static_cast<double>(thresholds.clear);
  };
  if (may_count(sample.memory_stall, settings_.pressure.memory))
    sample.pages_scanned = ReadPagesScanned(settings_.root);
  const bool for_pressure =
      settings_.pressure_on && (!sample.cpu_stall || may_count(sample.cpu_stall, settings_.pressure.cpu));
  if (settings_.headroom_on || all_pods || for_pressure) sample.cpus = ReadCpuTicks(settings_.root);
  std::set<std::string> uids;
  for (const auto& pod : snapshot_->pods) {
    if (!pod->admitted || pod->finished) continue;
    const bool for_headroom = settings_.headroom_on && pod->qos_level == cnr::kReclaimedLevel;
    if (all_pods || for_headroom) uids.insert(pod->KubeletUid());
  }
  sample.pods = cgroups_.Read(uids, *snapshot_->machine);
  return sample;
}

cnr::Report UsageMonitor::NextMetrics(const Sample& now) {
  cnr::Metrics metrics = MetricsOf(Interval(*snapshot_, *last_of_all_pods_, now));
  const auto& published = of_metrics_.report;
  if (published && !DifferNoticeably(metrics, *published->metrics, *snapshot_->machine)) return *published;
  metrics.updated_at = FormatTime(std::chrono::system_clock::now());
  return {.metrics = std::move(metrics)};
}

void UsageMonitor::Tick() {
  timer_ = loop_.After(settings_.interval, [this] { Tick(); });
  const bool changed = Measure();
  // Headroom that is no longer measured may no longer exist.
  if (!of_headroom_.health.Good()) of_headroom_.report.reset();
  const bool was_ready = ready_;
  ready_ = true;
  if (changed || !was_ready) on_change_();
}

bool UsageMonitor::MetricsAreDue() const {
  if (!settings_.metrics_on) return false;
  if (!of_metrics_.report) return true;
  // Half an interval early is nearer than half an interval late.
  const auto age = loop_.Now() - last_of_all_pods_->at;
  return age + (Duration(settings_.interval) / 2) >= settings_.metrics_interval;
}

bool UsageMonitor::Measure() {
  const bool metrics_due = MetricsAreDue();
  Sample now;
  try {
    now = Take(/*all_pods=*/metrics_due);
  } catch (const std::runtime_error& error) {
    return FailAll(ProblemOf(error));
  }
  const Interval interval(*snapshot_, last_ ? *last_ : now, now);
  bool changed = false;
  if (settings_.pressure_on) changed |= Renew(of_pressure_, [&] { return pressure_.Update(interval); });
  if (settings_.headroom_on && last_) changed |= Renew(of_headroom_, [&] { return headroom_.Update(interval); });
  if (metrics_due && last_of_all_pods_) changed |= Renew(of_metrics_, [&] { return NextMetrics(now); });
  if (metrics_due) last_of_all_pods_ = now;
  last_ = std::move(now);
  return changed;
}

bool UsageMonitor::FailAll(const Problem& problem) {
  bool changed = false;
  if (settings_.headroom_on) changed |= of_headroom_.health.Failed(problem);
  if (settings_.metrics_on) changed |= of_metrics_.health.Failed(problem);
  if (settings_.pressure_on) changed |= of_pressure_.health.Failed(problem);
  return changed;
}

}  // namespace reporters
