#include "base/error.h"
#include "cli/commands/commands.h"
#include "cli/observe_once.h"
#include "cli/output.h"
#include "cli/settings_flags.h"
#include "cli/text/tree.h"
#include "cnr/report_json.h"
#include "reporters/composer.h"

namespace cli {
namespace {

struct ReportFlags {
  std::string output;
  std::string sysroot;
  NodeFlags node;
  std::string reports_dir;
};

Flags DeclareReport(ReportFlags& values) {
  const Flags own = {
      OutputFlag(values.output, {"tree", "yaml", "json"}),
      {"--sysroot", "DIR", &values.sysroot, "Read the hardware from this copy of a machine's /sys and /proc."},
  };
  return Together({own, SourceFlags(values.node), {ReportsDirFlag(values.reports_dir)}});
}

int Report(const ReportFlags& flags) {
  const agent::Settings settings = SettingsFrom(AgentFlags{.node = flags.node, .reports_dir = flags.reports_dir});
  const auto snapshot = ObserveOnce(settings, flags.sysroot);
  std::vector<reporters::Contribution> drop_ins;
  // This machine's files say nothing about another's.
  if (settings.live.drop_ins && (flags.sysroot.empty() || !flags.reports_dir.empty()))
    drop_ins = ReadDropInsOnce(settings, *snapshot);
  const cnr::Report report =
      reporters::Composer(settings.reporters, settings.katalyst_safe_policy).Compose(*snapshot, drop_ins);
  const Json object = cnr::ToJson(report, snapshot->node_name);
  if (IsDataFormat(flags.output)) {
    PrintData(object, flags.output);
  } else {
    Print(RenderTree(report, *snapshot, OutputScreen()));
  }
  const cnr::Condition& health = report.conditions.at("SourcesHealthy");
  if (health.status != "True") FailUnavailable("the report is incomplete: {}", health.message);
  return kExitDone;
}

}  // namespace

Command ReportCommand() {
  return MakeCommand(
      {.name = "report",
       .summary = "Show what this node has, and which pod holds what",
       .details = "That is the content of its CustomNodeResource. It needs no running agent, and writes nothing.",
       .examples = {{"Show it as a tree", "report"},
                    {"Show the object that the agent would publish", "report -o yaml"}},
       .statuses = {{kExitDone, "The report is complete."},
                    {kExitFailed, "The input is bad, or something could not be read. The rest is still printed."}}},
      DeclareReport, Report);
}

}  // namespace cli
