#pragma once

#include <string>

#include "cli/text/page.h"
#include "fleet/vacancy/vacancy.h"

namespace cli {

// A row for each node, with a bar for each NUMA node, and the totals. For one named node, its CPU map follows.
std::string NodesText(const fleet::FleetVacancy& all, Screen screen = {});

// "memory 8Gi, example.com/gpu 2"
std::string AmountsText(const fleet::Amounts& amounts);

}  // namespace cli
