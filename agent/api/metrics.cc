#include "agent/api/metrics.h"

#include "agent/api/instruments.h"
#include "agent/api/status.h"
#include "cnr/upload/nrt.h"
#include "io/metrics/families.h"

namespace agent {
namespace {

using Families = io::MetricFamilies;
using Labels = Families::Labels;

void AddSources(const snapshot::Snapshot& snapshot, WallTime now, Families& families) {
  for (const auto& [source, health] : snapshot.sources) {
    const Labels labels = {{"source", std::string(NameOf(source))}};
    families.Add("source_up", "Whether the source is being read.", labels, health.Good());
    if (!health.last_success) continue;
    // These two are read from time to time. Every change to the others is heard of as it happens.
    const bool watched = health.Good() && source != snapshot::Source::kHardware && source != snapshot::Source::kKubelet;
    families.Add("source_age_seconds", "Time since the source was last known to be current.", labels,
                 watched ? 0 : std::chrono::duration<double>(now - *health.last_success).count());
  }
}

void AddFree(const cnr::Zones& zones, Families& families) {
  for (const auto& [id, zone] : zones) {
    AddFree(zone.children, families);
    if (id.type != cnr::kNumaZone) continue;
    for (const auto& [resource, free] : cnr::FreeIn(zone)) {
      families.Add(
          "numa_free", "Allocatable less what pods have pinned, in CPUs, bytes or devices.",
          {{"numa", id.name}, {"resource", resource}},
          resource == kube::kCpu ? static_cast<double>(free.MilliValue()) / 1000 : static_cast<double>(free.Value()));
    }
  }
}

void AddUpload(const char* kind, const std::optional<cnr::UploadStatus>& upload, Families& families) {
  if (!upload) return;
  families.Add("in_sync", "Whether the API server has the object as the agent wants it.", {{"kind", kind}},
               upload->in_sync && upload->error.empty());
  families.Add("writes_total", "Writes that the API server has accepted.", {{"kind", kind}}, upload->writes);
}

void AddAdmissions(const AuditCounts& audit, Families& families) {
  const auto add = [&](const char* result, int64_t count) {
    families.Add("admissions_total", "The kubelet's decisions, by whether the agent had predicted them.",
                 {{"result", result}}, count);
  };
  add("agreed", audit.checked - audit.disagreements - audit.inconclusive);
  add("disagreed", audit.disagreements);
  add("inconclusive", audit.inconclusive);
}

void AddRejections(const View& view, Families& families) {
  std::map<std::string, int64_t> counts;
  if (view.rejections) counts = view.rejections->by_reason;
  // Prometheus sees no increase in the first sample of a series.
  for (const char* reason : {"TopologyAffinityError", "SMTAlignmentError", "UnexpectedAdmissionError"})
    counts.emplace(reason, 0);
  for (const auto& [reason, count] : counts)
    families.Add("rejections_total", "Pods that the kubelet has rejected.", {{"reason", reason}}, count);
}

}  // namespace

std::string MetricsText(const View& view, WallTime now) {
  Families families("cnr_agent_");
  families.Add("build_info", "Always 1.", {{"node", view.node_name}, {"version", CNR_AGENT_VERSION}}, 1);
  families.Add("ready", "Whether every source has been read once.", {}, WhyNotReady(view).empty());
  families.Add("publishing", "Whether the agent writes to an API server.", {}, view.publishing);
  if (view.snapshot) AddSources(*view.snapshot, now, families);
  for (const reporters::Outcome& outcome : view.reporters) {
    const Labels labels = {{"reporter", outcome.name}};
    families.Add("reporter_success", "Whether the reporter's last result was good.", labels, outcome.health.Good());
    families.Add("reporter_duration_seconds", "How long the reporter last took.", labels,
                 std::chrono::duration<double>(outcome.duration).count());
  }
  if (view.report) AddFree(view.report->zones, families);
  AddUpload(cnr::kCnrKind.name, view.upload, families);
  AddUpload(cnr::kNrtKind.name, view.nrt_upload, families);
  for (const auto& [status, count] : view.api_errors)
    families.Add("api_errors_total", "Requests to the API server that failed, by HTTP status; 0 is no answer.",
                 {{"code", std::to_string(status)}}, count);
  if (view.cluster) AddAdmissions(view.audit, families);
  if (view.cluster) AddRejections(view, families);
  if (view.instruments != nullptr) {
    families.Add("log_lines_dropped_total", "Lines of the log that were lost because standard error was not read.", {},
                 view.instruments->dropped_log_lines());
    families.AddHistogram("publish_lag_seconds", "From a changed report until the API server has it.",
                          view.instruments->lag_seconds.Collect());
    families.AddHistogram("fit_duration_seconds", "The time to answer a fit query.",
                          view.instruments->fit_seconds.Collect());
  }
  return families.Text();
}

}  // namespace agent
