// What the socket answers. Nothing here changes anything.
#pragma once

#include "agent/api/view.h"
#include "io/http/server_messages.h"

namespace agent {

io::Response Route(const View& view, const io::Request& request);
// Metrics and health only.
io::Response RouteFromNetwork(const View& view, const io::Request& request);

// Whether it may take long enough to hold up other clients.
bool IsSlow(const io::Request& request);

}  // namespace agent
