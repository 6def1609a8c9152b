#pragma once

#include <string>

#include "agent/settings.h"
#include "cli/commands/doctor_checks.h"
#include "kube/client/cluster.h"

namespace cli {

// The credentials, each right, the Node and the CRDs. It changes nothing.
void CheckCluster(const kube::Cluster& cluster, const agent::Settings& settings, const std::string& node_name,
                  Checks& checks);

}  // namespace cli
