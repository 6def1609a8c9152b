#include "base/error.h"
#include "cli/commands/commands.h"
#include "cli/output.h"
#include "cli/question.h"
#include "cli/settings_flags.h"
#include "cli/socket_client.h"
#include "cli/text/status_text.h"

namespace cli {
namespace {

struct StatusFlags {
  std::string output;
  NodeFlags node;
};

Flags DeclareStatus(StatusFlags& values) {
  return {AnswerFormatFlag(values.output), ConfigFlag(values.node), SocketFlag(values.node)};
}

int ShowStatus(const StatusFlags& flags) {
  const auto socket = FindAgent(SettingsFrom(flags.node).socket);
  if (!socket) {
    FailUnavailable({.cause = fmt::format("no agent has a socket at {}", agent::kSystemSocket),
                     .fix = "start one with `cnr-agent run`, or give --socket"});
  }
  const Json status = AskAgent(*socket, "/v1/status");
  if (IsDataFormat(flags.output)) {
    PrintData(status, flags.output);
  } else {
    Print(StatusText(status.View(), OutputScreen()));
  }
  return kExitDone;
}

}  // namespace

Command StatusCommand() {
  return MakeCommand({.name = "status",
                      .summary = "Show how the agent that runs on this node is doing",
                      .details = "It lists what the agent reads, its reporters, the last rejected pods, and whether "
                                 "its object in the API server is up to date.",
                      .examples = {{"Ask the agent on its usual socket", "status"}},
                      .statuses = {{kExitDone, "The agent has answered, whatever it said."},
                                   {kExitFailed, "No agent could be asked."}}},
                     DeclareStatus, ShowStatus);
}

}  // namespace cli
