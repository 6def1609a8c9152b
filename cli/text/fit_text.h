#pragma once

#include <string>
#include <vector>

#include "cli/text/answer_text.h"
#include "estimator/fit/fit.h"

namespace cli {

// An answer for people, with a table of free against wanted for each NUMA node.
std::string FitText(const estimator::FitAnswer& answer, Moment moment, Screen screen = {});

// A row for each of several nodes.
std::string FitTable(const std::vector<estimator::FitAnswer>& answers, Moment moment, Screen screen = {});

}  // namespace cli
