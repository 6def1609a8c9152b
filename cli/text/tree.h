#pragma once

#include <string>

#include "cnr/report.h"

namespace cli {

// A report for people: the zones as a tree, with rounded sizes, then properties, taints and conditions.
std::string RenderTree(const cnr::Report& report, const std::string& node_name);

}  // namespace cli
