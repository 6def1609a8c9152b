// `doctor --scheduler`: whether cnr-scheduler is scheduling, as the API server shows it.
#pragma once

#include <span>

#include "base/format/json.h"
#include "base/time.h"
#include "cli/commands/doctor_checks.h"
#include "cli/settings_flags.h"

namespace cli {

// It finds the cluster as kubectl does, and needs the rights of the chart's reader.
void CheckOurScheduler(const NodeFlags& flags, Checks& checks);

// Of the Leases that have the scheduler's name, and of its pods that have no node.
void CheckLeader(std::span<const Json> leases, WallTime now, Checks& checks);
void CheckWaitingPods(std::span<const Json> pods, WallTime now, Checks& checks);

}  // namespace cli
