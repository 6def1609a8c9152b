// The routes that ask the estimator.
#pragma once

#include "agent/api/view.h"
#include "io/http/server_messages.h"

namespace agent {

// Each fails with estimator::Unknown while the node's state is, and otherwise only on bad input.
io::Response FitRoute(const View& view, const io::Request& request);
io::Response EstimateRoute(const View& view, const io::Request& request);
io::Response SnapshotRoute(const View& view, const io::Request& request);
io::Response BudgetsRoute(const View& view, const io::Request& request);

}  // namespace agent
