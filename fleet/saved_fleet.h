// A fleet in files: NodeSnapshots of any release, and the List that `snapshot --cluster` prints.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/format/fwd.h"
#include "fleet/fleet.h"

namespace fleet {

// Each path is a file or a folder. A file that is bad is an unknown node. Fails on a path that does not exist, and on a
// folder without such files.
Fleet ReadSavedFleet(const std::vector<Path>& paths);

// Hands over the List, as JSON with a line for each node, piece by piece. The unknown nodes stand apart from its items,
// and so do the labels and pods of those that are not selected, which still count for affinity and spread.
void WriteSavedFleet(const Fleet& fleet, const Selection& selection,
                     const std::function<void(const std::string&)>& write);

}  // namespace fleet
