#include "extender/extender.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "io/metrics/families.h"

namespace extender {
namespace {

constexpr std::array<std::string_view, 4> kVerbPaths = {"/filter", "/prioritize", "/preempt", "/bind"};
constexpr Duration kTick(500);

double SecondsSince(Instant start, Instant now) { return std::chrono::duration<double>(now - start).count(); }

io::Response WrongMethod(std::string_view allowed) {
  io::Response response = io::ErrorResponse(405, fmt::format("this route takes {}", allowed));
  response.allow = allowed;
  return response;
}

}  // namespace

Extender::Extender(io::Loop& loop, kube::ApiClient& client, Leniency leniency, Handlers handlers)
    : loop_(loop),
      client_(client),
      handlers_(std::move(handlers)),
      state_(leniency, [this](const TrackedNode& node) { OnChange(node); }),
      verbs_(state_, waiting_, shapes_, [this](const std::string& message) { Warn(message); }),
      binder_(loop, client, state_, shapes_, [this] { return watches_.AreCurrent(); }),
      waker_(loop, client, state_, waiting_,
             [this](const Problem& problem) {
               if (std::exchange(waker_problem_, problem) != problem) ReportProblems();
             }),
      tick_(loop.After(kTick, [this] { Tick(); })),
      watches_(loop, client, state_, [this] { ReportProblems(); }) {}

void Extender::Answer(const io::Request& request, const Respond& respond) {
  if (std::ranges::count(kVerbPaths, request.path) == 0) {
    respond(AnswerAboutItself(request));
  } else if (request.method != "POST") {
    respond(WrongMethod("POST"));
  } else {
    try {
      AnswerVerb(std::string_view(request.path).substr(1), Json::Parse(request.body).View(), respond);
    } catch (const std::exception& error) {
      // The scheduler reports only the status.
      Warn(fmt::format("a request to {} is refused: {}", request.path, error.what()));
      respond(io::ErrorResponse(error));
    }
  }
}

void Extender::AnswerVerb(std::string_view verb, JsonView body, const Respond& respond) {
  const Instant start = loop_.Now();
  if (verb == "bind") {
    binder_.Bind(ReadBindRequest(body), [this, start, respond](const std::string& error) {
      bind_seconds_.Observe(SecondsSince(start, loop_.Now()));
      respond(io::JsonResponse(ErrorJson(error)));
    });
    return;
  }
  if (verb == "preempt") {
    respond(io::JsonResponse(verbs_.Preempt(ReadPreemptRequest(body), watches_.AreCurrent(), start)));
    return;
  }
  const NodesRequest request = ReadNodesRequest(body);
  if (verb == "prioritize") {
    respond(io::JsonResponse(verbs_.Prioritize(request, start)));
  } else if (Verbs::NeedsJudging(request.pod) && !watches_.HaveListed()) {
    respond(io::JsonResponse(ErrorJson(WhyNotReady().Text())));  // After an error, the scheduler soon tries again.
  } else {
    respond(io::JsonResponse(verbs_.Filter(request, start)));
    filter_seconds_.Observe(SecondsSince(start, loop_.Now()));
  }
}

io::Response Extender::AnswerAboutItself(const io::Request& request) {
  if (request.path != "/healthz" && request.path != "/readyz" && request.path != "/metrics")
    return io::ErrorResponse(404, fmt::format("there is no route {}", Excerpt(request.path)));
  if (request.method != "GET") return WrongMethod("GET");
  if (request.path == "/metrics") return {.content_type = io::kMetricsContentType, .body = MetricsText()};
  if (request.path == "/readyz" && !watches_.HaveListed()) return io::ErrorResponse(503, WhyNotReady().Text());
  return {.content_type = "text/plain", .body = "ok\n"};
}

Problem Extender::WhyNotReady() const {
  const std::vector<Problem> problems = watches_.Problems();
  constexpr const char* kNotYet = "the extender has not read the cluster yet";
  return problems.empty() ? Problem{kNotYet} : problems.front().Within(kNotYet);
}

std::string Extender::MetricsText() {
  io::MetricFamilies families("cnr_extender_");
  families.Add("build_info", "Always 1.", {{"version", CNR_AGENT_VERSION}}, 1);
  families.Add("ready", "Whether the cluster has been read.", {}, watches_.HaveListed());
  families.Add("current", "Whether all its watches are working.", {}, watches_.AreCurrent());
  if (watches_.HaveListed()) {
    std::map<Standing, int64_t> nodes;
    size_t in_flight = 0;
    state_.ForEachNode([&](TrackedNode& node) {
      if (node.exists()) ++nodes[node.View(loop_.Now()).standing];
      in_flight += node.in_flight();
    });
    for (const auto& [standing, name] :
         {std::pair(Standing::kCurrent, "current"), {Standing::kStale, "stale"}, {Standing::kNoState, "none"}})
      families.Add("nodes", "Nodes, by their admission state.", {{"state", name}}, nodes[standing]);
    families.Add("pods_in_flight", "Pods that count as bound, though the watch does not show that yet.", {}, in_flight);
    families.Add("pods_waiting", "Unbound pods that the filter has refused on some node.", {}, waiting_.size());
  }
  const BindCounts& binds = binder_.counts();
  for (const auto& [result, count] : {std::pair("bound", binds.bound),
                                      {"refused", binds.refused},
                                      {"failed", binds.failed},
                                      {"unknown", binds.unknown}})
    families.Add("binds_total", "The scheduler's requests to bind a pod.", {{"result", result}}, count);
  families.Add("bind_waits_total", "Binds that have waited for a node's next CNR.", {}, binds.waited);
  const UnjudgedCounts& unjudged = verbs_.unjudged();
  for (const auto& [cause, count] :
       {std::pair("unreadable", unjudged.unreadable), {"failed", unjudged.failed}, {"no-verdict", binds.unjudged}})
    families.Add("unjudged_total", "Times that a pod has passed without a verdict.", {{"cause", cause}}, count);
  families.Add("wakes_total", "Times that the scheduler was asked to try a waiting pod again.", {}, waker_.woken());
  for (const auto& [status, count] : client_.errors())
    families.Add("api_errors_total", "Requests to the API server that failed, by HTTP status; 0 is no answer.",
                 {{"code", std::to_string(status)}}, count);
  families.AddHistogram("filter_duration_seconds", "The time to filter the nodes for a pod.",
                        filter_seconds_.Collect());
  families.AddHistogram("bind_duration_seconds", "The time to answer a request to bind.", bind_seconds_.Collect());
  return families.Text();
}

void Extender::OnChange(const TrackedNode& node) {
  binder_.OnChange(node.name());
  waker_.OnChange(node.name());
}

void Extender::Tick() {
  const Instant now = loop_.Now();
  state_.Age(now, watches_.AreCurrent());
  waiting_.Prune(state_);
  // Between the scheduler's requests, so that they need not wait for it, and a node's lag is seen as it begins.
  if (watches_.HaveListed()) state_.ForEachNode([now](TrackedNode& node) { node.View(now); });
  if (watches_.AreCurrent()) {
    if (!std::exchange(has_been_current_, true)) verbs_.DeferTurnedAway();
    waker_.WakeDeferred();
  }
  tick_ = loop_.After(kTick, [this] { Tick(); });
}

void Extender::ReportProblems() {
  std::vector<Problem> problems = watches_.Problems();
  if (!waker_problem_.empty()) problems.push_back(waker_problem_);
  handlers_.on_problems(problems);
}

void Extender::Warn(const std::string& message) {
  if (warnings_.Wait(loop_.Now()) > Duration::zero()) return;
  warnings_.Count(loop_.Now());
  handlers_.warn(message);
}

}  // namespace extender
