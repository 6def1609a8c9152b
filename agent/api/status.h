// The agent's account of itself.
#pragma once

#include <string>

#include "agent/api/view.h"

namespace agent {

// Why the agent is not ready; empty once every source has been read.
std::string WhyNotReady(const View& view);

// "publishing node-1 to https://…"
std::string ModeOf(const View& view);

// All that is wrong now.
std::vector<Problem> ProblemsOf(const View& view);

Json StatusJson(const View& view);

}  // namespace agent
