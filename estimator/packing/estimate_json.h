#pragma once

#include <vector>

#include "base/format/json.h"
#include "estimator/packing/estimate.h"

namespace estimator {

kube::Json ToJson(const Estimate& estimate, kube::WallTime now);

// The best one's headline, and then each in full. They must be ranked, and there must be one.
kube::Json ToJson(const std::vector<Estimate>& ranked, kube::WallTime now);

}  // namespace estimator
