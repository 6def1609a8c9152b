#pragma once

#include <string>

#include "agent/api/view.h"

namespace agent {

// In Prometheus's text format. A figure that is unknown has no sample.
std::string MetricsText(const View& view, WallTime now);

}  // namespace agent
