#pragma once

#include <string>
#include <string_view>

#include "cnr/report.h"

namespace cnr {

// The keys of the taints that the agent writes begin with this.
inline constexpr std::string_view kTaintPrefix = "node.katalyst.kubewharf.io/";

// Until 2024 there were no QoS levels, and this effect stood for NoSchedule on reclaimed_cores.
inline constexpr const char* kOldReclaimedEffect = "NoScheduleForReclaimedTasks";
TaintId InTodaysForm(TaintId id);

// Whether they name the same taint. The 2023 CRD stores no QoS level, so a missing one matches any.
bool Matches(const TaintId& a, const TaintId& b);

// Each returns whether anything changed. Adding fails for a key without our prefix.
bool AddOrUpdateTaint(Taints& taints, const TaintId& id, const std::string& value);
bool RemoveTaint(Taints& taints, const TaintId& id);

}  // namespace cnr
