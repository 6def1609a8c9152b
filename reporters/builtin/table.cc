#include <array>

#include "reporters/builtin/reporter.h"

namespace reporters {
namespace {

bool ReadsNoPod(const snapshot::Snapshot& /*before*/, const snapshot::Snapshot& /*after*/) { return false; }

}  // namespace

std::span<const Reporter> BuiltIn() {
  static constexpr std::array kTable = {
      Reporter{.name = kKubeletReporter,
               .report = ReportKubelet,
               .knows_allocations = true,
               .affected_by_pods = PodsAffectKubeletReport},
      Reporter{.name = "hardware", .report = ReportHardware, .affected_by_pods = ReadsNoPod},
      Reporter{.name = "properties", .report = ReportProperties, .affected_by_pods = ReadsNoPod},
      Reporter{.name = kDraReporter, .report = ReportDra, .affected_by_pods = PodsAffectDraReport},
  };
  return kTable;
}

}  // namespace reporters
