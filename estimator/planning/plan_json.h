#pragma once

#include "base/format/json.h"
#include "estimator/planning/plan.h"

namespace estimator {

// Its members are in docs/planning.md.
Json ToJson(const Plan& plan);

}  // namespace estimator
