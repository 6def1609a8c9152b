#include "io/http/server_messages.h"

#include <algorithm>
#include <boost/url/parse.hpp>
#include <boost/url/url.hpp>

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
  const size_t query_at = std::min(target.find('?'), target.size());
  const auto path = boost::urls::parse_origin_form(target.substr(0, query_at));
  const auto query = boost::urls::make_pct_string_view(target.substr(std::min(query_at + 1, target.size())));
  if (!path || !query) {
    Fail({.cause = fmt::format("\"{}\" is not a valid path and query", Excerpt(target)),
          .fix = "begin it with a slash, and percent-encode what a URL may not hold"});
  }
  Request request{.method = std::move(method), .path = path->path(), .body = std::move(body)};
  if (query->empty()) return request;
  // Clients leave the likes of "[" and "|" bare in a query. The parser would refuse them, and this encodes them.
  boost::urls::url url;
  url.set_encoded_query(*query);
  for (const auto& parameter : url.encoded_params()) {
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
