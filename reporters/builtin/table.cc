#include <array>

#include "reporters/builtin/reporter.h"

namespace reporters {

std::span<const Reporter> BuiltIn() {
  static constexpr std::array kTable = {
      Reporter{.name = "kubelet", .report = ReportKubelet, .knows_allocations = true},
      Reporter{.name = "hardware", .report = ReportHardware},
      Reporter{.name = "properties", .report = ReportProperties},
  };
  return kTable;
}

}  // namespace reporters
