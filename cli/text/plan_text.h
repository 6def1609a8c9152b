#pragma once

#include <string>

#include "cli/text/page.h"
#include "estimator/planning/plan.h"

namespace cli {

// A plan for people. Long lists are cut, and say so.
std::string PlanText(const estimator::Plan& plan, Screen screen = {});

}  // namespace cli
