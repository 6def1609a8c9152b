#include "io/http/server_messages.h"

#include <boost/url/parse.hpp>

#include "base/format/json.h"
#include "base/text.h"

namespace io {
namespace {

unsigned StatusOf(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kBadInput: return 400;
    case ErrorKind::kUnavailable: return 503;
    case ErrorKind::kInternal: break;
  }
  return 500;
}

}  // namespace

Request MakeRequest(std::string method, std::string_view target, std::string body) {
  const auto url = boost::urls::parse_origin_form(target);
  if (!url) {
    Fail({.cause = fmt::format("\"{}\" is not a valid path and query", Excerpt(target)),
          .fix = "begin it with a slash, and percent-encode what a URL may not hold"});
  }
  Request request{.method = std::move(method), .path = url->path(), .body = std::move(body)};
  for (const auto& parameter : url->encoded_params()) {
    // "?" alone, or "&&", leaves an empty one.
    if (parameter.key.empty() && !parameter.has_value) continue;
    request.parameters.emplace_back(parameter.key.decode(), parameter.value.decode());
  }
  return request;
}

Response JsonResponse(const Json& body) { return {.body = body.Dump() + "\n"}; }

Response ErrorResponse(unsigned status, std::string_view message) {
  Response response = JsonResponse(Json::Object().Add("message", Printable(message)));
  response.status = status;
  return response;
}

Response ErrorResponse(const std::exception& error) { return ErrorResponse(StatusOf(KindOf(error)), error.what()); }

}  // namespace io
