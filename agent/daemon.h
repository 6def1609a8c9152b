#pragma once

#include "agent/settings.h"

namespace agent {

// `cnr-agent run`. Returns after SIGTERM or SIGINT.
void RunDaemon(const Settings& settings);

}  // namespace agent
