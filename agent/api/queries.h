// The routes that ask the estimator.
#pragma once

#include "agent/api/view.h"
#include "io/http/server.h"

namespace agent {

// Each fails with estimator::Unknown while the node's state is, and otherwise only on bad input.
Response FitRoute(const View& view, const Request& request);
Response EstimateRoute(const View& view, const Request& request);
Response SnapshotRoute(const View& view, const Request& request);
Response BudgetsRoute(const View& view, const Request& request);

}  // namespace agent
