#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "io/loop.h"
#include "reporters/contribution.h"
#include "reporters/usage/cgroups.h"
#include "reporters/usage/headroom.h"
#include "reporters/usage/pressure.h"

namespace reporters {

struct UsageSettings {
  bool headroom_on = false;
  bool metrics_on = false;
  bool pressure_on = true;
  HeadroomSettings headroom;
  PressureSettings pressure;
  std::chrono::seconds interval{10};
  std::chrono::seconds metrics_interval{60};
  Path root = "/";
  Path cgroup_root = "/sys/fs/cgroup";

  bool operator==(const UsageSettings&) const = default;
};

// Takes the samples that the headroom, metrics and pressure reporters share, and reads no more than they need.
class UsageMonitor {
 public:
  UsageMonitor(io::Loop& loop, UsageSettings settings, std::function<void()> on_change);

  // The first starts the sampling.
  void Follow(std::shared_ptr<const snapshot::Snapshot> snapshot);
  bool ready() const { return ready_; }
  std::vector<Contribution> Contributions() const;

 private:
  Sample Take(bool all_pods);
  void Tick();
  bool MetricsAreDue() const;
  // Each returns whether a contribution has changed.
  bool Measure();
  bool FailAll(const Problem& problem);
  cnr::Report NextMetrics(const Sample& now);

  io::Loop& loop_;
  UsageSettings settings_;
  std::function<void()> on_change_;
  std::shared_ptr<const snapshot::Snapshot> snapshot_;
  PodCgroups cgroups_;
  Headroom headroom_;
  Pressure pressure_;
  Contribution of_headroom_{.name = "headroom"};
  Contribution of_metrics_{.name = "nodeMetrics"};
  Contribution of_pressure_{.name = "pressure"};
  std::optional<Sample> last_;
  std::optional<Sample> last_of_all_pods_;
  bool ready_ = false;
  io::Pending timer_;
};

}  // namespace reporters
