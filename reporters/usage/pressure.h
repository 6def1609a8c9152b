#pragma once

#include <map>

#include "cnr/report.h"
#include "reporters/usage/sample.h"

namespace reporters {

// Percentages. A condition is raised at `raise` or above, and cleared after some samples below `clear`.
struct Thresholds {
  int64_t raise = 0;
  int64_t clear = 0;
  bool taint = false;

  bool operator==(const Thresholds&) const = default;
};

struct PressureSettings {
  Thresholds cpu{.raise = 60, .clear = 40};          // Of the time in which some task waits for a CPU.
  Thresholds memory{.raise = 10, .clear = 2};        // Likewise for memory.
  Thresholds numa_memory{.raise = 95, .clear = 90};  // Of a NUMA node's memory that is not available.

  bool operator==(const PressureSettings&) const = default;
};

// Has memory of past intervals, and no I/O.
class Pressure {
 public:
  explicit Pressure(PressureSettings settings) : settings_(settings) {}

  // The conditions hold no measured figure, so the report changes only when one is raised or cleared.
  cnr::Report Update(const Interval& interval);

 private:
  class Latch {
   public:
    // Returns whether the condition is raised.
    bool Update(double percent, const Thresholds& thresholds);

   private:
    int calm_samples_due_ = 0;
  };

  cnr::Condition UpdateCpu(const Interval& interval);
  cnr::Condition UpdateMemory(const Interval& interval);
  cnr::Condition UpdateNumaMemory(const Sample& now);

  PressureSettings settings_;
  Latch cpu_;
  Latch memory_;
  std::map<topology::NumaId, Latch> numa_;
};

}  // namespace reporters
