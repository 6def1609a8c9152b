#pragma once

#include <string>
#include <vector>

#include "estimator/packing/estimate.h"

namespace cli {

// An estimate for people. Long lists are cut, and say so.
std::string EstimateText(const estimator::Estimate& estimate, WallTime now);

// A row for each template, and then the best one in full.
std::string RankingText(const std::vector<estimator::Estimate>& ranked, WallTime now);

}  // namespace cli
