#pragma once

#include <string>
#include <vector>

#include "cli/text/answer_text.h"
#include "estimator/packing/estimate.h"

namespace cli {

// An estimate for people. Long lists are cut, and say so.
std::string EstimateText(const estimator::Estimate& estimate, Moment moment, Screen screen = {});

// A row for each template, and then the best one in full.
std::string RankingText(const std::vector<estimator::Estimate>& ranked, Moment moment, Screen screen = {});

}  // namespace cli
