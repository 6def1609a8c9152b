#pragma once

#include <optional>
#include <string>

#include "estimator/judge/verdict.h"

namespace estimator {

// Set if the pod wants a GPU and a NIC, and no free two on its NUMA nodes are behind one PCIe switch.
std::optional<std::string> CrossSwitchWarning(const NodeModel& model, const Demand& demand, const Verdict& verdict);

}  // namespace estimator
