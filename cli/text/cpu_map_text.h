#pragma once

#include "cli/text/page.h"
#include "fleet/vacancy/vacancy.h"

namespace cli {

// Each NUMA node's cores, with a letter for the pod that holds each CPU, and then those pods. `vacancy` is the node's.
void AddCpuMap(const estimator::NodeModel& model, const fleet::Vacancy& vacancy, Page& page);

}  // namespace cli
