#include "reporters/usage/pressure.h"

#include <fmt/core.h>

#include "cnr/taints.h"
#include "kube/objects/taint.h"

namespace reporters {
namespace {

constexpr int kCalmSamples = 3;
// For a kernel without PSI, whose figures mean something else than the settings' thresholds do.
constexpr Thresholds kBusyCpus{.raise = 95, .clear = 80};
constexpr Thresholds kFullMemory{.raise = 95, .clear = 90};

double PercentTaken(const NumaMemory& memory) {
  if (memory.total <= 0) return 0;
  return 100 * static_cast<double>(memory.total - memory.available) / static_cast<double>(memory.total);
}

cnr::Condition PressureCondition(bool raised, const char* reason, const std::string& message) {
  if (!raised) return {.status = "False", .reason = "NoPressure"};
  return {.status = "True", .reason = reason, .message = message};
}

void Declare(const char* type, const cnr::Condition& condition, const Thresholds& thresholds, cnr::Report& report) {
  report.conditions[type] = condition;
  if (!thresholds.taint || condition.status != "True") return;
  const cnr::TaintId id{.key = fmt::format("{}{}", cnr::kTaintPrefix, type),
                        .qos_level = cnr::kReclaimedLevel,
                        .effect = kube::kNoSchedule};
  cnr::AddOrUpdateTaint(report.taints, id, "");
}

}  // namespace

bool Pressure::Latch::Update(double percent, const Thresholds& thresholds) {
  const int64_t threshold = calm_samples_due_ > 0 ? thresholds.clear : thresholds.raise;
  if (percent >= static_cast<double>(threshold)) {
    calm_samples_due_ = kCalmSamples;
  } else if (calm_samples_due_ > 0) {
    --calm_samples_due_;
  }
  return calm_samples_due_ > 0;
}

cnr::Report Pressure::Update(const Interval& interval) {
  cnr::Report report;
  Declare("CPUPressure", UpdateCpu(interval), settings_.cpu, report);
  Declare("MemoryPressure", UpdateMemory(interval), settings_.memory, report);
  Declare("NumaMemoryPressure", UpdateNumaMemory(interval.after), settings_.numa_memory, report);
  return report;
}

// PSI also counts the time that a pod waits at its own limit, however idle the node is. So here and below, waiting
// counts only while the node itself is short.
cnr::Condition Pressure::UpdateCpu(const Interval& interval) {
  const topology::CpuSet& shared = interval.shared_cpus();
  const bool measured = !shared.empty() && interval.Covers(shared);
  const double busy = measured ? 100 * interval.Busy(shared) / static_cast<double>(shared.size()) : 0;
  if (const std::optional<double>& stall = interval.after.cpu_stall) {
    const bool raised = cpu_.Update(busy >= static_cast<double>(kBusyCpus.clear) ? *stall : 0, settings_.cpu);
    return PressureCondition(raised, "TasksWaiting", "tasks wait for a CPU much of the time");
  }
  if (!measured) return {.status = "Unknown", .reason = "NotMeasured"};
  return PressureCondition(cpu_.Update(busy, kBusyCpus), "CPUsBusy", "the shared CPUs are hardly ever idle");
}

cnr::Condition Pressure::UpdateMemory(const Interval& interval) {
  const Sample& now = interval.after;
  if (now.memory_stall) {
    const std::optional<int64_t>& scanned_before = interval.before.pages_scanned;
    // Where the kernel does not say, it cannot be ruled out.
    const bool node_reclaims = !now.pages_scanned || (scanned_before && now.pages_scanned > scanned_before);
    const bool raised = memory_.Update(node_reclaims ? *now.memory_stall : 0, settings_.memory);
    return PressureCondition(raised, "TasksWaiting", "tasks wait for memory to be reclaimed");
  }
  NumaMemory whole;
  for (const auto& [id, memory] : now.memory) {
    whole.total += memory.total;
    whole.available += memory.available;
  }
  const bool raised = memory_.Update(PercentTaken(whole), kFullMemory);
  return PressureCondition(raised, "LowMemory", "little memory is available");
}

cnr::Condition Pressure::UpdateNumaMemory(const Sample& now) {
  topology::NumaSet low;
  for (const auto& [id, memory] : now.memory) {
    const bool raised = numa_[id].Update(PercentTaken(memory), settings_.numa_memory);
    if (raised) low.Insert(id);
  }
  return PressureCondition(!low.empty(), "LowMemory", "little memory is available on NUMA " + low.ToString());
}

}  // namespace reporters
