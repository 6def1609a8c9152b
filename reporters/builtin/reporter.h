// To add a reporter: write its function in a file of its own, declare it here, and give it a row in table.cc.
#pragma once

#include <span>
#include <string_view>

#include "cnr/report.h"
#include "snapshot/snapshot.h"

namespace reporters {

struct Reporter {
  std::string_view name;
  // Pure, and blind to the snapshot's times. Fails when the snapshot lacks what it needs.
  cnr::Report (*report)(const snapshot::Snapshot& snapshot);
  // Until it has succeeded once, nothing may be published as allocatable.
  bool knows_allocations = false;
  // Whether its report may differ between two snapshots that differ only in their pods. If null, any change of a pod
  // runs the reporters again, which is always right and seldom needed.
  bool (*affected_by_pods)(const snapshot::Snapshot& before, const snapshot::Snapshot& after) = nullptr;
};

// The NodeResourceTopology is made of this one's report alone.
inline constexpr std::string_view kKubeletReporter = "kubelet";
// The node's ResourceSlices are watched only while this one is on.
inline constexpr std::string_view kDraReporter = "dra";

// In order of precedence: where two set one value, the earlier wins.
std::span<const Reporter> BuiltIn();

cnr::Report ReportKubelet(const snapshot::Snapshot& snapshot);
bool PodsAffectKubeletReport(const snapshot::Snapshot& before, const snapshot::Snapshot& after);
cnr::Report ReportHardware(const snapshot::Snapshot& snapshot);
cnr::Report ReportProperties(const snapshot::Snapshot& snapshot);
cnr::Report ReportDra(const snapshot::Snapshot& snapshot);
bool PodsAffectDraReport(const snapshot::Snapshot& before, const snapshot::Snapshot& after);

}  // namespace reporters
