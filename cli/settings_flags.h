// The flags that stand over the config file's settings. One that is empty was not given.
#pragma once

#include <string>

#include "agent/settings.h"
#include "cli/command.h"

namespace cli {

// How a command finds this node, its agent and its cluster.
struct NodeFlags {
  std::string config;
  std::string kubeconfig;
  std::string node_name;
  std::string socket;
};

Flag ConfigFlag(NodeFlags& values);
Flag SocketFlag(NodeFlags& values);
// All but --socket, for a command that never asks an agent.
Flags SourceFlags(NodeFlags& values);
Flags FlagsOf(NodeFlags& values);
// The same, for a command that may be about a whole cluster instead.
Flags FlagsForEitherScope(NodeFlags& values);

// Those of `run`, which `doctor` takes too, so that it checks what `run` would do.
struct AgentFlags {
  NodeFlags node;
  bool no_publish = false;
  bool publish_nrt = false;
  std::string metrics_address;
  std::string log_format;
  std::string reports_dir;
  std::string plugin_dir;
};

Flag ReportsDirFlag(std::string& folder);
Flags FlagsOf(AgentFlags& values);

// The config file's settings, with NODE_NAME over them and the flags over both. Fails on settings that cannot work.
agent::Settings SettingsFrom(const AgentFlags& flags);
agent::Settings SettingsFrom(const NodeFlags& flags);

}  // namespace cli
