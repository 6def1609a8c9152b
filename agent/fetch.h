// Single requests that block, each on a loop and connection of its own. Not for the thread that reports.
#pragma once

#include <string>
#include <vector>

#include "kube/api/budgets.h"
#include "kube/api/cluster.h"
#include "kube/io/http.h"

namespace agent {

kube::HttpReply Fetch(kube::HttpRequest request);

// Each fails with the reason, which may be that `cluster` is null.
std::vector<kube::Budget> FetchBudgets(const kube::Cluster* cluster, const std::string& name_space);
// Null if the node has none.
kube::Json FetchCnr(const kube::Cluster* cluster, const std::string& node_name);

}  // namespace agent
