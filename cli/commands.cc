#include "cli/commands.h"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "agent/daemon.h"
#include "base/error.h"
#include "base/format/yaml.h"
#include "base/text.h"
#include "cli/observe_once.h"
#include "cli/socket_client.h"
#include "cli/text/status_text.h"
#include "cli/text/tree.h"
#include "cnr/report_json.h"
#include "io/event_loop.h"
#include "io/http/listeners.h"
#include "reporters/composer.h"

namespace cli {

agent::Settings SettingsFrom(const Flags& flags) {
  agent::Settings settings = agent::LoadSettings(flags.config);
  if (!flags.kubeconfig.empty()) settings.kubeconfig = flags.kubeconfig;
  if (const char* name = std::getenv("NODE_NAME"); name != nullptr && *name != '\0') settings.node_name = name;
  if (!flags.node_name.empty()) settings.node_name = flags.node_name;
  if (!flags.socket.empty()) settings.socket = flags.socket;
  if (flags.no_publish) settings.publish = false;
  if (!flags.log_format.empty()) settings.json_log = flags.log_format == "json";
  if (!flags.metrics_address.empty()) settings.metrics_address = flags.metrics_address;
  if (flags.publish_nrt) settings.publish_nrt = true;
  if (!flags.reports_dir.empty()) settings.live.reports_dir = flags.reports_dir;
  if (!flags.plugin_dir.empty()) settings.live.plugin.folder = flags.plugin_dir;
  if (!settings.metrics_address.empty()) io::HostAndPort(settings.metrics_address);
  if (settings.publish_nrt && std::ranges::none_of(settings.reporters, &reporters::Reporter::knows_allocations))
    Fail({.cause = "a NodeResourceTopology needs the kubelet reporter", .fix = "switch it on"});
  return settings;
}

bool AsksAboutSeveral(const Flags& flags) {
  std::error_code ignored;
  return flags.templates.size() > 1 ||
         (flags.templates.size() == 1 && std::filesystem::is_directory(flags.templates.front(), ignored));
}

void Print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    FailWithErrno("cannot write the output");
}

int RunCommand(const Flags& flags) {
  std::signal(SIGPIPE, SIG_IGN);
  agent::SetUpLog(agent::Severity::kInfo, flags.log_format == "json");
  try {
    agent::RunDaemon([&] { return SettingsFrom(flags); });
    return kExitDone;
  } catch (const std::runtime_error& error) {
    agent::Log(agent::Severity::kError, error.what());
    return kExitFailed;
  }
}

int ReportCommand(const Flags& flags) {
  const agent::Settings settings = SettingsFrom(flags);
  const auto snapshot = ObserveOnce(settings, flags.sysroot);
  std::vector<reporters::Contribution> drop_ins;
  // This machine's files say nothing about another's.
  if (settings.live.drop_ins && (flags.sysroot.empty() || !flags.reports_dir.empty())) {
    io::EventLoop loop;
    drop_ins = reporters::DropIns(loop, settings.live.reports_dir, [] {}).Contributions(*snapshot);
  }
  const cnr::Report report = reporters::Composer(settings.reporters).Compose(*snapshot, drop_ins);
  const Json object = cnr::ToJson(report, snapshot->node_name);
  if (flags.output == "json") {
    Print(object.View().DumpIndented());
  } else {
    Print(flags.output == "yaml" ? ToYaml(object.View()) : RenderTree(report, snapshot->node_name));
  }
  const cnr::Condition& health = report.conditions.at("SourcesHealthy");
  if (health.status != "True") Fail("the report is incomplete: {}", health.message);
  return kExitDone;
}

int StatusCommand(const Flags& flags) {
  const auto socket = FindAgent(SettingsFrom(flags).socket);
  if (!socket)
    Fail({.cause = fmt::format("no agent has a socket at {}", agent::kSystemSocket),
          .fix = "start one with `cnr-agent run`, or give --socket"});
  const Json status = AskAgent(*socket, "/v1/status");
  Print(flags.output == "json" ? status.View().DumpIndented() : StatusText(status.View()));
  return kExitDone;
}

// A kubelet whose certificate the cluster has signed has no such file, and needs none.
int CopyCertificateCommand(const Flags& flags) {
  if (MayExist(flags.file)) copy_file(flags.file, flags.output, std::filesystem::copy_options::overwrite_existing);
  return kExitDone;
}

int VersionCommand(const Flags& /*flags*/) {
  Print("cnr-agent " CNR_AGENT_VERSION "\n");
  return kExitDone;
}

}  // namespace cli
