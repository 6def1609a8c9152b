#pragma once

#include <string>
#include <vector>

#include "estimator/fit/fit.h"

namespace cli {

// An answer for people, with a table of free against wanted for each NUMA node.
std::string FitText(const estimator::FitAnswer& answer, WallTime now);

// A row for each of several nodes.
std::string FitTable(const std::vector<estimator::FitAnswer>& answers, WallTime now);

}  // namespace cli
