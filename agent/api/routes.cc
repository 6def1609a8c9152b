#include "agent/api/routes.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "agent/api/instruments.h"
#include "agent/api/metrics.h"
#include "agent/api/queries.h"
#include "agent/api/status.h"
#include "base/text.h"
#include "estimator/node/description.h"

namespace agent {
namespace {

Response Healthy(const View& view, const Request& /*request*/) {
  if (view.instruments != nullptr && view.instruments->LoopIsStuck(std::chrono::steady_clock::now()))
    return ErrorResponse(503, "the event loop is stuck");
  return {.content_type = "text/plain", .body = "ok\n"};
}

Response Metrics(const View& view, const Request& /*request*/) {
  return {.content_type = "text/plain; version=0.0.4; charset=utf-8",
          .body = MetricsText(view, std::chrono::system_clock::now())};
}

Response TimedFit(const View& view, const Request& request) {
  const auto start = std::chrono::steady_clock::now();
  Response response = FitRoute(view, request);
  if (view.instruments != nullptr)
    view.instruments->fit_seconds.Observe(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  return response;
}

Response Ready(const View& view, const Request& request) {
  const std::string why_not = WhyNotReady(view);
  return why_not.empty() ? Healthy(view, request) : ErrorResponse(503, why_not);
}

Response Cnr(const View& view, const Request& /*request*/) {
  return view.cnr ? JsonResponse(view.cnr->object) : ErrorResponse(503, WhyNotReady(view));
}

Response Status(const View& view, const Request& /*request*/) { return JsonResponse(StatusJson(view)); }

struct Entry {
  std::string_view method;
  std::string_view path;
  Response (*answer)(const View&, const Request&);
};

constexpr std::array kRoutes = {
    Entry{"GET", "/healthz", Healthy},
    Entry{"GET", "/readyz", Ready},
    Entry{"GET", "/metrics", Metrics},
    Entry{"GET", "/v1/cnr", Cnr},
    Entry{"GET", "/v1/status", Status},
    Entry{"GET", "/v1/snapshot", SnapshotRoute},
    Entry{"GET", "/v1/budgets", BudgetsRoute},
    Entry{"POST", "/v1/fit", TimedFit},
    Entry{"POST", "/v1/estimate", EstimateRoute},
};

}  // namespace

Response Route(const View& view, const Request& request) {
  const auto* route = std::ranges::find(kRoutes, request.path, &Entry::path);
  if (route == kRoutes.end()) {
    std::vector<std::string_view> paths(kRoutes.size());
    std::ranges::transform(kRoutes, paths.begin(), &Entry::path);
    return ErrorResponse(404, "no such route; there are " + Join(paths, ", "));
  }
  if (request.method != route->method) {
    Response refusal = ErrorResponse(405, fmt::format("{} takes {} only", route->path, route->method));
    refusal.allow = route->method;
    return refusal;
  }
  try {
    return route->answer(view, request);
  } catch (const estimator::Unknown& error) {
    return ErrorResponse(503, error.what());
  } catch (const std::runtime_error& error) {
    return ErrorResponse(400, error.what());
  }
}

Response RouteFromNetwork(const View& view, const Request& request) {
  if (request.path != "/metrics" && request.path != "/healthz" && request.path != "/readyz")
    return ErrorResponse(404, "no such route; this port has /metrics, /healthz and /readyz");
  return Route(view, request);
}

bool IsSlow(const Request& request) {
  // A parameter asks for a search, or for the API server.
  return request.body.size() > kSmallBodyBytes || request.path == "/v1/estimate" ||
         (!request.query.empty() && request.path.starts_with("/v1/"));
}

}  // namespace agent
