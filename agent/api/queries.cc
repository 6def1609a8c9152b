#include "agent/api/queries.h"

#include <fmt/format.h>

#include <algorithm>

#include "agent/api/status.h"
#include "base/error.h"
#include "base/text.h"
#include "estimator/fit/fit_json.h"
#include "estimator/node/preparation.h"
#include "estimator/packing/estimate_json.h"
#include "estimator/templates/origins.h"
#include "estimator/templates/template_json.h"
#include "io/http/server_limits.h"
#include "kube/client/blocking_client.h"
#include "snapshot/format/snapshot_json.h"

namespace agent {
namespace {

constexpr estimator::InputLimits kLimits{.bytes = io::kMaxBodyBytes, .pods = 10'000};

StringMap Parameters(const io::Request& request, std::initializer_list<std::string_view> known) {
  StringMap parameters;
  for (const auto& [name, value] : request.parameters) {
    if (std::ranges::count(known, name) == 0)
      Fail({.cause = fmt::format("unknown parameter \"{}\"", Excerpt(name)),
            .fix = known.size() == 0 ? "this route takes none"
                                     : fmt::format("this route takes {}", fmt::join(known, ", "))});
    parameters[name] = value;
  }
  return parameters;
}

estimator::FitOptions FitOptionsOf(const io::Request& request) {
  const StringMap parameters = Parameters(request, {"evict", "priority"});
  estimator::FitOptions options;
  if (const auto evict = parameters.find("evict"); evict != parameters.end()) {
    if (!evict->second.empty() && evict->second != "true" && evict->second != "false")
      Fail("evict must be true or false");
    options.evict = evict->second != "false";
  }
  if (const auto priority = parameters.find("priority"); priority != parameters.end()) {
    options.priority = ParseInteger<int32_t>(priority->second);
    if (!options.priority) Fail("priority must be a whole number");
  }
  return options;
}

std::shared_ptr<const estimator::NodeModel> ModelOf(const View& view) {
  if (!view.cnr) FailUnavailable("{}", WhyNotReady(view));
  const std::scoped_lock lock(view.model->mutex);
  if (view.model->model) return view.model->model;
  snapshot::Snapshot description = estimator::PrepareForJudging(*view.snapshot);
  if (!view.upload || view.upload->listed) {
    estimator::AddCnr(view.cnr->object.View(), description);
    if (view.upload && view.upload->live) estimator::AddCnr(view.upload->live->View(), description);
  }
  return view.model->model = estimator::MakeModel(std::move(description));
}

}  // namespace

io::Response FitRoute(const View& view, const io::Request& request) {
  const estimator::FitOptions options = FitOptionsOf(request);
  const estimator::Input input = estimator::ReadWorkloads(request.body, kLimits);
  estimator::FitAnswer answer = estimator::Fit(ModelOf(view), input, options);
  if (answer.eviction) {
    estimator::AddBudgets(
        [&](const std::string& name_space) { return kube::FetchBudgets(view.cluster.get(), name_space); },
        *answer.eviction);
  }
  return io::JsonResponse(ToJson(answer, std::chrono::system_clock::now()));
}

io::Response EstimateRoute(const View& view, const io::Request& request) {
  Parameters(request, {});
  const estimator::Input input = estimator::ReadWorkloads(request.body, kLimits);
  return io::JsonResponse(
      ToJson(EstimateNodes(estimator::TemplateOf(ModelOf(view)->snapshot), input), std::chrono::system_clock::now()));
}

io::Response SnapshotRoute(const View& view, const io::Request& request) {
  Parameters(request, {});
  return io::JsonResponse(ToJson(ModelOf(view)->snapshot));
}

io::Response BudgetsRoute(const View& view, const io::Request& request) {
  const std::string name_space = Parameters(request, {"namespace"})["namespace"];
  // The agent lends its rights for no more than its advice needs.
  if (!view.snapshot ||
      std::ranges::none_of(view.snapshot->pods, [&](const auto& pod) { return pod->name_space == name_space; })) {
    Fail("namespace must be that of a pod on this node");
  }
  try {
    return io::JsonResponse(ToJson(kube::FetchBudgets(view.cluster.get(), name_space)));
  } catch (const std::runtime_error& error) {
    FailUnavailable(ProblemOf(error));
  }
}

}  // namespace agent
