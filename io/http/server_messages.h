// What a server's handler gets and gives.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/format/fwd.h"

namespace io {

struct Request {
  std::string method;  // HEAD arrives as GET.
  // Both with their percent-escapes decoded. A parameter without "=" has an empty value.
  std::string path;
  std::vector<std::pair<std::string, std::string>> parameters;
  std::string body;
};

// The request for a target such as "/v1/fit?evict=true". Fails as bad input on one that is not a URL's path and query.
Request MakeRequest(std::string method, std::string_view target, std::string body = {});

// The views must be of text that lives as long as the program.
struct Response {
  unsigned status = 200;
  std::string_view content_type = "application/json";
  std::string body;
  std::string_view allow;  // For a 405.
};

Response JsonResponse(const Json& body);
// With a JSON `message`.
Response ErrorResponse(unsigned status, std::string_view message);
// 400 for bad input, 503 for what is unavailable, and 500 for all else.
Response ErrorResponse(const std::exception& error);

}  // namespace io
