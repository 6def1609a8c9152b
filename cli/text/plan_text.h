#pragma once

#include <string>

#include "estimator/planning/plan.h"

namespace cli {

// A plan for people. Long lists are cut, and say so.
std::string PlanText(const estimator::Plan& plan);

}  // namespace cli
