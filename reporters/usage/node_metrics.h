#pragma once

#include "cnr/report.h"
#include "reporters/usage/sample.h"

namespace reporters {

// The mean CPU use over the interval and the memory use at its end, by node, NUMA node and QoS level. A figure that
// was not measured whole is left out. It has no time yet.
cnr::Metrics MetricsOf(const Interval& interval);

// Whether they have other pods or figures, or a figure differs by more than 2% of its NUMA node or machine.
bool DifferNoticeably(const cnr::Metrics& fresh, const cnr::Metrics& published, const topology::Machine& machine);

}  // namespace reporters
