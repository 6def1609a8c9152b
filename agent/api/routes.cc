#include "agent/api/routes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "agent/api/instruments.h"
#include "agent/api/metrics.h"
#include "agent/api/queries.h"
#include "agent/api/status.h"
#include "io/http/server_limits.h"
#include "io/metrics/families.h"

namespace agent {
namespace {

io::Response Healthy(const View& view, const io::Request& /*request*/) {
  if (view.instruments != nullptr && view.instruments->LoopIsStuck(std::chrono::steady_clock::now()))
    return io::ErrorResponse(503, "the event loop is stuck");
  return {.content_type = "text/plain", .body = "ok\n"};
}

io::Response Metrics(const View& view, const io::Request& /*request*/) {
  return {.content_type = io::kMetricsContentType, .body = MetricsText(view, std::chrono::system_clock::now())};
}

io::Response TimedFit(const View& view, const io::Request& request) {
  const auto start = std::chrono::steady_clock::now();
  io::Response response = FitRoute(view, request);
  if (view.instruments != nullptr)
    view.instruments->fit_seconds.Observe(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  return response;
}

io::Response Ready(const View& view, const io::Request& request) {
  const std::string why_not = WhyNotReady(view);
  return why_not.empty() ? Healthy(view, request) : io::ErrorResponse(503, why_not);
}

io::Response Cnr(const View& view, const io::Request& /*request*/) {
  return view.cnr ? io::JsonResponse(view.cnr->object) : io::ErrorResponse(503, WhyNotReady(view));
}

io::Response Status(const View& view, const io::Request& /*request*/) { return io::JsonResponse(StatusJson(view)); }

struct Entry {
  std::string_view method;
  std::string_view path;
  io::Response (*answer)(const View&, const io::Request&);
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

io::Response Route(const View& view, const io::Request& request) {
  const auto* route = std::ranges::find(kRoutes, request.path, &Entry::path);
  if (route == kRoutes.end()) {
    std::vector<std::string_view> paths(kRoutes.size());
    std::ranges::transform(kRoutes, paths.begin(), &Entry::path);
    return io::ErrorResponse(404, fmt::format("no such route; there are {}", fmt::join(paths, ", ")));
  }
  if (request.method != route->method) {
    io::Response refusal = io::ErrorResponse(405, fmt::format("{} takes {} only", route->path, route->method));
    refusal.allow = route->method;
    return refusal;
  }
  try {
    return route->answer(view, request);
  } catch (const std::exception& error) {
    return io::ErrorResponse(error);
  }
}

io::Response RouteFromNetwork(const View& view, const io::Request& request) {
  if (request.path != "/metrics" && request.path != "/healthz" && request.path != "/readyz")
    return io::ErrorResponse(404, "no such route; this port has /metrics, /healthz and /readyz");
  return Route(view, request);
}

bool IsSlow(const io::Request& request) {
  // A parameter asks for a search, or for the API server.
  return request.body.size() > io::kSmallBodyBytes || request.path == "/v1/estimate" ||
         (!request.parameters.empty() && request.path.starts_with("/v1/"));
}

}  // namespace agent
