#include "reporters/usage/monitor.h"

#include "reporters/usage/node_counters.h"
#include "reporters/usage/node_metrics.h"

namespace reporters {
namespace {

// Long enough for the kernel's ticks to mean something, and short enough to wait for at a start.
constexpr Duration kFirstInterval(250);

// Returns whether that is news.
template <typename Make>
bool Renew(Contribution& contribution, const Make& make) {
  try {
    cnr::Report report = make();
    const bool differs = !contribution.report || report != *contribution.report;
    if (differs) contribution.report = std::make_shared<const cnr::Report>(std::move(report));
    return contribution.health.Succeeded(std::chrono::system_clock::now()) || differs;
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
  if (std::exchange(snapshot_, std::move(snapshot))) return;
  ready_ = !settings_.headroom_on && !settings_.metrics_on;
  if (!ready_ || settings_.pressure_on) Tick();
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
  if (settings_.headroom_on || all_pods || (settings_.pressure_on && !sample.cpu_stall))
    sample.cpus = ReadCpuTicks(settings_.root);
  std::set<std::string> uids;
  for (const auto& pod : snapshot_->pods) {
    if (pod->admitted && !pod->finished &&
        (all_pods || (settings_.headroom_on && pod->qos_level == cnr::kReclaimedLevel)))
      uids.insert(pod->KubeletUid());
  }
  sample.pods = cgroups_.Read(uids, *snapshot_->machine);
  return sample;
}

cnr::Report UsageMonitor::NextMetrics(const Sample& now) {
  cnr::Metrics metrics = MetricsOf({*snapshot_, *last_of_all_pods_, now});
  const auto& published = of_metrics_.report;
  if (published && !IsNews(metrics, *published->metrics, *snapshot_->machine)) return *published;
  metrics.updated_at = FormatTime(std::chrono::system_clock::now());
  return {.metrics = std::move(metrics)};
}

void UsageMonitor::Tick() {
  const bool first =
      !last_ && !of_pressure_.health.Tried() && !of_headroom_.health.Tried() && !of_metrics_.health.Tried();
  timer_ = loop_.After(first ? kFirstInterval : settings_.interval, [this] { Tick(); });
  // Half an interval early is nearer than half an interval late.
  const bool metrics_due = settings_.metrics_on && (!of_metrics_.report || loop_.Now() - last_of_all_pods_->at +
                                                                                   Duration(settings_.interval) / 2 >=
                                                                               settings_.metrics_interval);
  bool news = false;
  try {
    Sample now = Take(metrics_due);
    const Interval interval(*snapshot_, last_ ? *last_ : now, now);
    if (settings_.pressure_on) news = Renew(of_pressure_, [&] { return pressure_.Update(interval); });
    if (settings_.headroom_on && last_) news = Renew(of_headroom_, [&] { return headroom_.Update(interval); }) || news;
    if (metrics_due && last_of_all_pods_) news = Renew(of_metrics_, [&] { return NextMetrics(now); }) || news;
    if (metrics_due) last_of_all_pods_ = now;
    last_ = std::move(now);
  } catch (const std::runtime_error& error) {
    for (const auto& [on, contribution] : {std::pair(settings_.headroom_on, &of_headroom_),
                                           {settings_.metrics_on, &of_metrics_},
                                           {settings_.pressure_on, &of_pressure_}})
      news = (on && contribution->health.Failed(ProblemOf(error))) || news;
  }
  // Headroom that is no longer measured may no longer exist.
  if (!of_headroom_.health.Good()) of_headroom_.report.reset();
  if (first) return;
  if (!std::exchange(ready_, true) || news) on_change_();
}

}  // namespace reporters
