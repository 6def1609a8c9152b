#pragma once

#include <string>

#include "cli/text/page.h"
#include "cnr/report.h"
#include "snapshot/snapshot.h"

namespace cli {

// A report for people: the zones as a tree, with rounded sizes, then properties, taints and conditions.
// `node` is what it was made from, and says which CPUs each pod holds.
std::string RenderTree(const cnr::Report& report, const snapshot::Snapshot& node, Screen screen = {});

}  // namespace cli
