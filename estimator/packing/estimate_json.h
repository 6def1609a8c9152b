#pragma once

#include <vector>

#include "base/format/json.h"
#include "estimator/packing/estimate.h"

namespace estimator {

Json ToJson(const Estimate& estimate, WallTime now);

// The best one's headline, and then each in full. They must be ranked, and there must be one.
Json ToJson(const std::vector<Estimate>& ranked, WallTime now);

}  // namespace estimator
