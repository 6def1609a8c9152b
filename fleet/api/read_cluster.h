#pragma once

#include <string>

#include "fleet/listed_cluster.h"
#include "kube/client/blocking_client.h"

namespace fleet {

// Lists the Nodes, CNRs, pods and namespaces; with `only_node`, just what is of that one. It does without the
// namespaces if it may not list them. Any other list that fails is a failure, since no node could be judged.
Fleet ReadCluster(kube::BlockingClient& client, const std::string& only_node = "", const Progress& progress = {},
                  PodReading reading = {});

}  // namespace fleet
