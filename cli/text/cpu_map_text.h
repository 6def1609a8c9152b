#pragma once

#include <string>

#include "fleet/vacancy/vacancy.h"

namespace cli {

// Each NUMA node's cores, with a letter for the pod that holds each CPU, and then those pods. `vacancy` is the node's.
std::string CpuMapText(const estimator::NodeModel& model, const fleet::Vacancy& vacancy, bool coloured);

}  // namespace cli
