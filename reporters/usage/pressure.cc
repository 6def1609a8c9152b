#include "reporters/usage/pressure.h"

#include <fmt/core.h>

#include "cnr/taints.h"
#include "kube/objects/taint.h"

namespace reporters {
namespace {

constexpr int kCalmSamples = 3;
// For a kernel without PSI, whose figures mean something else than the settings' thresholds do.
constexpr Thresholds kBusyCpus{95, 80};
constexpr Thresholds kFullMemory{95, 90};

double PercentTaken(const NumaMemory& memory) {
  return memory.total > 0
             ? 100 * static_cast<double>(memory.total - memory.available) / static_cast<double>(memory.total)
             : 0;
}

// An empty message means no pressure.
void Declare(const char* type, const char* reason, const std::string& message, bool taint, cnr::Report& report) {
  report.conditions[type] =
      message.empty() ? cnr::Condition{"False", "NoPressure"} : cnr::Condition{"True", reason, message};
  if (taint && !message.empty())
    cnr::AddOrUpdateTaint(report.taints,
                          {fmt::format("{}{}", cnr::kTaintPrefix, type), cnr::kReclaimedLevel, kube::kNoSchedule}, "");
}

}  // namespace

bool Pressure::Latch::Update(double percent, const Thresholds& thresholds) {
  if (percent >= static_cast<double>(calm_samples_due_ > 0 ? thresholds.clear : thresholds.raise)) {
    calm_samples_due_ = kCalmSamples;
  } else if (calm_samples_due_ > 0) {
    --calm_samples_due_;
  }
  return calm_samples_due_ > 0;
}

cnr::Report Pressure::Update(const Interval& interval) {
  const Sample& now = interval.after;
  cnr::Report report;
  const topology::CpuSet& shared = interval.shared_cpus();
  if (now.cpu_stall) {
    const bool raised = cpu_.Update(*now.cpu_stall, settings_.cpu);
    Declare("CPUPressure", "TasksWaiting", raised ? "tasks wait for a CPU much of the time" : "", settings_.cpu.taint,
            report);
  } else if (!shared.empty() && interval.Covers(shared)) {
    const bool raised = cpu_.Update(100 * interval.Busy(shared) / static_cast<double>(shared.size()), kBusyCpus);
    Declare("CPUPressure", "CPUsBusy", raised ? "the shared CPUs are hardly ever idle" : "", settings_.cpu.taint,
            report);
  } else {
    report.conditions["CPUPressure"] = {"Unknown", "NotMeasured"};
  }
  NumaMemory whole;
  topology::NumaSet low;
  for (const auto& [id, memory] : now.memory) {
    whole.total += memory.total;
    whole.available += memory.available;
    if (numa_[id].Update(PercentTaken(memory), settings_.numa_memory)) low.Insert(id);
  }
  const bool raised = now.memory_stall ? memory_.Update(*now.memory_stall, settings_.memory)
                                       : memory_.Update(PercentTaken(whole), kFullMemory);
  const char* message = now.memory_stall ? "tasks wait for memory to be reclaimed" : "little memory is available";
  Declare("MemoryPressure", now.memory_stall ? "TasksWaiting" : "LowMemory", raised ? message : "",
          settings_.memory.taint, report);
  Declare("NumaMemoryPressure", "LowMemory", low.empty() ? "" : "little memory is available on NUMA " + low.ToString(),
          settings_.numa_memory.taint, report);
  return report;
}

}  // namespace reporters
