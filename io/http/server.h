#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/files.h"
#include "base/format/fwd.h"

namespace io {

inline constexpr size_t kMaxBodyBytes = size_t{1} << 20U;
inline constexpr size_t kSmallBodyBytes = 8192;

struct Request {
  std::string method;  // HEAD arrives as GET.
  std::string path;
  std::string query;
  std::string body;
};

struct Response {
  unsigned status = 200;
  std::string_view content_type = "application/json";
  std::string body;
  std::string_view allow;  // For a 405.
};

Response JsonResponse(const Json& body);
// With a JSON `message`.
Response ErrorResponse(unsigned status, std::string_view message);

// HTTP/1.1 on a listening socket, on a thread of its own so that no client can delay a report.
class SocketServer {
 public:
  using Handler = std::function<Response(const Request&)>;

  // `handler` runs on the server's thread, but for slow requests, which take turns on another.
  SocketServer(UniqueFd listening, Handler handler, bool (*is_slow)(const Request&));
  SocketServer(const SocketServer&) = delete;
  SocketServer& operator=(const SocketServer&) = delete;
  // Closes every connection.
  ~SocketServer();

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace io
