// What the socket answers. Nothing here changes anything.
#pragma once

#include "agent/api/view.h"
#include "io/http/server.h"

namespace agent {

Response Route(const View& view, const Request& request);
// Metrics and health only.
Response RouteFromNetwork(const View& view, const Request& request);

// Whether it may take long enough to hold up other clients.
bool IsSlow(const Request& request);

}  // namespace agent
