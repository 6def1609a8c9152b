#include <malloc.h>

#include <csignal>

#include "agent/daemon.h"
#include "agent/log.h"
#include "cli/commands/commands.h"
#include "cli/settings_flags.h"

namespace cli {
namespace {

int RunAgent(const AgentFlags& flags) {
  // An arena for each thread would cost more memory than it saves time.
  mallopt(M_ARENA_MAX, 1);
  std::signal(SIGPIPE, SIG_IGN);
  // For a failure to read the settings, which then set the log up again.
  agent::SetUpLog(agent::Severity::kInfo, flags.log_format == "json");
  try {
    agent::RunDaemon([&] { return SettingsFrom(flags); });
    return kExitDone;
  } catch (const std::runtime_error& error) {
    agent::Log(agent::Severity::kError, error.what());
    return kExitFailed;
  }
}

}  // namespace

Command RunCommand() {
  return MakeCommand<AgentFlags>("run", "Keep this node's CustomNodeResource true, and answer on the socket", FlagsOf,
                                 RunAgent);
}

}  // namespace cli
