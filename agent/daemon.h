#pragma once

#include <functional>

#include "agent/settings.h"

namespace agent {

// `cnr-agent run`. Returns after SIGTERM or SIGINT. `load` is called at the start, and again at each SIGHUP.
void RunDaemon(const std::function<Settings()>& load);

}  // namespace agent
