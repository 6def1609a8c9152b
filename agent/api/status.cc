#include "agent/api/status.h"

#include <fmt/core.h>

#include "agent/api/instruments.h"
#include "base/text.h"
#include "cnr/upload/differences.h"
#include "cnr/upload/nrt.h"
#include "reporters/disagreements.h"

namespace agent {
namespace {

Json TimeJson(const std::optional<WallTime>& time) { return time ? Json(FormatTime(*time)) : Json(); }

Json HealthJson(std::string_view name, const Health& health) {
  return Json::Object()
      .Add("name", name)
      .Add("healthy", health.Good())
      .AddIfAny("error", health.error.Text())
      .AddIfAny("lastSuccess", TimeJson(health.last_success));
}

Json SourceJson(const snapshot::SourceHealth& one) { return HealthJson(NameOf(one.source), one.health); }

Json RejectionsJson(const View& view) {
  static const RejectionSummary none;
  const RejectionSummary& summary = view.rejections ? *view.rejections : none;
  const auto group_json = [](const kube::RejectionEvent& event) {
    return Json::Object()
        .Add("time", FormatTime(event.last))
        .Add("namespace", event.name_space)
        .Add("pod", event.pod)
        .Add("owner", event.owner)
        .Add("reason", event.reason)
        .Add("count", event.count)
        .AddIfAny("explanation", event.explanation);
  };
  return Json::Object()
      .Add("byReason", Json::ObjectOf(summary.by_reason))
      .Add("last", Json::ArrayOf(summary.last, group_json))
      .AddIfAny("eventProblem", view.event_problem.Text());
}

// Null while there is nothing to compare.
Json DifferencesJson(const cnr::UploadStatus& upload, const cnr::ObjectKind& kind) {
  if (!upload.live || !upload.desired) return {};
  if (upload.in_sync) return Json::Array();
  try {
    const Json target = kind.target(upload.live->View(), *upload.desired);
    return Json::ArrayOf(cnr::Differences(upload.live->View(), target.View()), [](const cnr::Difference& difference) {
      const auto side = [](const std::optional<std::string>& value) { return value ? Json(*value) : Json(); };
      return Json::Object()
          .Add("path", difference.path)
          .Add("live", side(difference.live))
          .Add("ours", side(difference.ours));
    });
  } catch (const std::runtime_error&) {
    return {};  // The upload's error says what is wrong with the stored object.
  }
}

Json DisagreementsJson(const std::vector<reporters::Outcome>& outcomes) {
  constexpr size_t kEnough = 100;
  std::vector<reporters::Disagreement> found = reporters::Disagreements(outcomes);
  found.resize(std::min(found.size(), kEnough));
  return Json::ArrayOf(found, [](const reporters::Disagreement& one) {
    const auto side = [](const std::string& reporter, const std::string& value) {
      return Json::Object().Add("reporter", reporter).Add("value", Excerpt(value, 120));
    };
    return Json::Object()
        .Add("path", Excerpt(one.path, 400))
        .Add("published", side(one.winner, one.published))
        .Add("ignored", side(one.loser, one.ignored));
  });
}

Json UploadJson(const cnr::UploadStatus& upload, const cnr::ObjectKind& kind) {
  return Json::Object()
      .Add("exists", upload.listed ? Json(upload.live != nullptr) : Json())
      .Add("inSync", upload.in_sync && upload.error.empty())
      .Add("writes", upload.writes)
      .AddIfAny("lastWrite", TimeJson(upload.last_write))
      .AddIfAny("error", upload.error.Text())
      .AddIfAny("rival", upload.competing_writer)
      .Add("differences", DifferencesJson(upload, kind));
}

}  // namespace

std::string WhyNotReady(const View& view) {
  if (!view.snapshot || !view.cnr) return "the agent is still reading its sources";
  if (const Problem problem = WhyIncomplete(*view.snapshot); !problem.empty()) return problem.Text();
  if (view.publishing && view.upload && !view.upload->listed)
    return "cnr: " + (view.upload->error.empty() ? "not read yet" : view.upload->error.Text());
  return "";
}

std::string ModeOf(const View& view) {
  if (!view.cluster) return fmt::format("standalone on {}, as there are no cluster credentials", view.node_name);
  return view.publishing ? fmt::format("publishing {} to {}", view.node_name, view.cluster->server)
                         : fmt::format("not publishing {}, only watching {}", view.node_name, view.cluster->server);
}

std::vector<Problem> ProblemsOf(const View& view) {
  std::vector<Problem> problems;
  if (view.snapshot) {
    for (const auto& [source, health] : view.snapshot->sources) problems.push_back(health.error);
    if (view.snapshot->node) problems.push_back(kube::WhyAnotherMachine(*view.snapshot->node, view.snapshot->boot_id));
    const auto& config = view.snapshot->kubelet_config;
    if (config && !config->confirmed && view.cluster) problems.push_back(view.snapshot->configz_problem);
  }
  std::erase(problems, Problem());
  const bool sources_fail = !problems.empty();
  for (const reporters::Outcome& outcome : view.reporters) {
    // A built-in reporter that fails for want of a source would only repeat it.
    if (!outcome.health.error.empty() && (outcome.IsOutside() || !sources_fail))
      problems.push_back({outcome.health.error.Text(), outcome.name + " is set aside"});
  }
  for (const auto& [kind, upload] : {std::pair("CNR", &view.upload), {cnr::kNrtKind.name, &view.nrt_upload}}) {
    if (!*upload) continue;
    if (!(*upload)->error.empty()) problems.push_back((*upload)->error);
    if (!(*upload)->competing_writer.empty())
      problems.push_back({fmt::format("{} keeps undoing our writes to the {}", (*upload)->competing_writer, kind),
                          "stop it, or run with --no-publish"});
  }
  return problems;
}

Json StatusJson(const View& view) {
  const char* mode = view.publishing ? "publishing" : "no-publish";
  Json status = Json::Object()
                    .Add("version", CNR_AGENT_VERSION)
                    .Add("node", view.node_name)
                    .Add("mode", view.cluster ? mode : "standalone")
                    .AddIfAny("apiServer", view.cluster ? view.cluster->server : "")
                    .Add("ready", WhyNotReady(view).empty())
                    .Add("sources", view.snapshot ? Json::ArrayOf(view.snapshot->sources, SourceJson) : Json::Array())
                    .Add("reporters", Json::ArrayOf(view.reporters, [](const reporters::Outcome& outcome) {
                           return HealthJson(outcome.name, outcome.health)
                               .Add("microseconds", outcome.duration.count())
                               .AddIfAny("note", outcome.note);
                         }));
  if (view.snapshot && view.snapshot->kubelet_config) {
    const kube::KubeletConfig& config = *view.snapshot->kubelet_config;
    status.Add("kubeletConfig", Json::Object()
                                    .Add("origin", config.origin)
                                    .Add("confirmed", config.confirmed)
                                    .AddIfAny("configzProblem", view.snapshot->configz_problem.Text()));
  }
  if (view.cluster) {
    status.Add("admissions", Json::Object()
                                 .Add("checked", view.audit.checked)
                                 .Add("disagreements", view.audit.disagreements)
                                 .Add("inconclusive", view.audit.inconclusive));
    status.Add("rejections", RejectionsJson(view));
  }
  if (view.snapshot) status.AddIfAny("draProblem", view.snapshot->dra_problem.Text());
  if (view.instruments != nullptr) status.Add("logLinesDropped", view.instruments->dropped_log_lines());
  status.Add("disagreements", DisagreementsJson(view.reporters));
  if (view.upload) status.Add("cnr", UploadJson(*view.upload, cnr::kCnrKind));
  if (view.nrt_upload) status.Add("nrt", UploadJson(*view.nrt_upload, cnr::kNrtKind));
  return status;
}

}  // namespace agent
