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
  return MakeCommand<AgentFlags>(
      {.name = "run",
       .summary = "Run the node's agent",
       .details = "It keeps the node's CustomNodeResource up to date in the API server, and answers questions on its "
                  "socket. Without credentials it only answers. SIGHUP makes it read its settings again.",
       .examples = {{"Publish this node", "run --kubeconfig agent.kubeconfig"},
                    {"Try it beside another agent, without writing anything",
                     "run --kubeconfig agent.kubeconfig --no-publish"}},
       .statuses = {{kExitDone, "SIGTERM or SIGINT has stopped it."}, {kExitFailed, "It could not start."}}},
      FlagsOf, RunAgent);
}

}  // namespace cli
