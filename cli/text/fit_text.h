#pragma once

#include <string>
#include <vector>

#include "estimator/fit/fit.h"

namespace agent {

// An answer for people, with a table of free against wanted for each NUMA node.
std::string FitText(const estimator::FitAnswer& answer, kube::WallTime now);

// A row for each of several nodes.
std::string FitTable(const std::vector<estimator::FitAnswer>& answers, kube::WallTime now);

// Why the workload does not fit, in one line for the log.
std::string ExplanationLine(const estimator::WorkloadFit& fit);

}  // namespace agent
