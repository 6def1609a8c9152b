#include "cli/settings_flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "io/http/listeners.h"

namespace cli {

Flag ConfigFlag(NodeFlags& values) {
  return {"--config", "FILE", &values.config,
          fmt::format("The agent's settings. The default is {}.", agent::kDefaultConfig)};
}

Flag SocketFlag(NodeFlags& values) {
  return {"--socket", "PATH", &values.socket,
          fmt::format("The agent's socket. For root, the default is {}.", agent::kSystemSocket)};
}

Flags SourceFlags(NodeFlags& values) {
  return {
      ConfigFlag(values),
      {"--kubeconfig", "FILE", &values.kubeconfig,
       "The cluster's credentials. The default is KUBECONFIG, else the pod's service account."},
      {"--node-name", "NAME", &values.node_name, "This node's name. The default is NODE_NAME, else the host's name."},
  };
}

Flags FlagsForEitherScope(NodeFlags& values) {
  return {
      {"--kubeconfig", "FILE", &values.kubeconfig,
       "The cluster's credentials. The default is KUBECONFIG, else with --cluster ~/.kube/config."},
      {"--node-name", "NODE", &values.node_name, "This node's name, or with --cluster the one node to look at."},
      ConfigFlag(values),
      SocketFlag(values),
  };
}

Flags FlagsOf(NodeFlags& values) { return Together({SourceFlags(values), {SocketFlag(values)}}); }

Flag ReportsDirFlag(std::string& folder) {
  return {"--reports-dir", "DIR", &folder,
          "The folder of files with your own facts. The default is /etc/cnr-agent/reports.d."};
}

Flags FlagsOf(AgentFlags& values) {
  const Flags own = {
      {"--no-publish", "", &values.no_publish,
       "Write nothing to the API server. `status` then shows how the object there differs."},
      {"--publish-nrt", "", &values.publish_nrt, "Publish a NodeResourceTopology too."},
      {"--metrics-address", "[HOST]:PORT", &values.metrics_address,
       "Serve metrics and health checks on this TCP port too."},
      {.names = "--log-format",
       .target = &values.log_format,
       .help = "The format of the log. The default is text.",
       .choices = {"text", "json"}},
      ReportsDirFlag(values.reports_dir),
      {"--plugin-dir", "DIR", &values.plugin_dir,
       "The folder of the reporter plugins' sockets. The default is /var/lib/katalyst/plugin-socks."},
  };
  return Together({FlagsOf(values.node), own});
}

agent::Settings SettingsFrom(const AgentFlags& flags) {
  agent::Settings settings = agent::LoadSettings(flags.node.config);
  if (const char* name = std::getenv("NODE_NAME"); name != nullptr && *name != '\0') settings.node_name = name;
  if (!flags.node.node_name.empty()) settings.node_name = flags.node.node_name;
  if (!flags.node.kubeconfig.empty()) settings.kubeconfig = flags.node.kubeconfig;
  if (!flags.node.socket.empty()) settings.socket = flags.node.socket;
  if (flags.no_publish) settings.publish = false;
  if (flags.publish_nrt) settings.publish_nrt = true;
  if (!flags.log_format.empty()) settings.json_log = flags.log_format == "json";
  if (!flags.metrics_address.empty()) settings.metrics_address = flags.metrics_address;
  if (!flags.reports_dir.empty()) settings.live.reports_dir = flags.reports_dir;
  if (!flags.plugin_dir.empty()) settings.live.plugin.folder = flags.plugin_dir;

  if (!settings.metrics_address.empty()) io::CheckPortAddress(settings.metrics_address);
  if (settings.publish_nrt && std::ranges::none_of(settings.reporters, &reporters::Reporter::knows_allocations))
    Fail({.cause = "a NodeResourceTopology needs the kubelet reporter", .fix = "switch it on"});
  return settings;
}

agent::Settings SettingsFrom(const NodeFlags& flags) { return SettingsFrom(AgentFlags{.node = flags}); }

}  // namespace cli
