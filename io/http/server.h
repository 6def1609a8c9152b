#pragma once

#include <functional>
#include <memory>

#include "base/files.h"
#include "io/http/server_limits.h"
#include "io/http/server_messages.h"

namespace io {

// HTTP/1.1 on a listening socket, on a thread of its own so that no client can delay a report.
class HttpServer {
 public:
  struct Service {
    // Runs on the server's thread. An exception becomes an ErrorResponse.
    std::function<Response(const Request&)> answer;
    // If set, the requests that it picks are answered one at a time on a second thread, so that they do not hold up the
    // others. One whose client has gone by the time of its turn is not answered at all.
    std::function<bool(const Request&)> is_slow;
    // If set, it gets every request in place of the above. Any thread may call `respond`, once, while the server lives.
    std::function<void(Request, std::function<void(Response)> respond)> answer_later;
  };

  HttpServer(UniqueFd listening, Service service, const ServerLimits& limits = {});
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  // Waits for the answer that is being worked out, and closes every connection.
  ~HttpServer();

 private:
  class Dispatcher;
  std::unique_ptr<Dispatcher> dispatcher_;
};

}  // namespace io
