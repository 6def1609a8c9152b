#include "io/http/fetch.h"

#include <memory>

#include "io/http/curl_transport.h"

namespace io {

HttpReply Fetch(HttpRequest request) {
  EventLoop loop;
  const std::unique_ptr<Transport> transport = MakeCurlTransport(loop);
  return AwaitReply(loop, *transport, std::move(request));
}

}  // namespace io
