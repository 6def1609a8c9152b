#pragma once

#include "agent/settings.h"
#include "cli/commands/doctor_checks.h"
#include "snapshot/snapshot.h"

namespace cli {

// Warns of what this node would publish that harms a scheduler which reads it, and names the setting against that.
void CheckForSchedulers(const agent::Settings& settings, const snapshot::Snapshot& snapshot, Checks& checks);

}  // namespace cli
