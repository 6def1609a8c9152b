#include "base/error.h"
#include "cli/commands/commands.h"
#include "cli/output.h"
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
  return {OutputFlag(values.output, {"text", "json"}), ConfigFlag(values.node), SocketFlag(values.node)};
}

int ShowStatus(const StatusFlags& flags) {
  const auto socket = FindAgent(SettingsFrom(flags.node).socket);
  if (!socket) {
    FailUnavailable({.cause = fmt::format("no agent has a socket at {}", agent::kSystemSocket),
                     .fix = "start one with `cnr-agent run`, or give --socket"});
  }
  const Json status = AskAgent(*socket, "/v1/status");
  if (flags.output == "json") {
    PrintJson(status);
  } else {
    Print(StatusText(status.View()));
  }
  return kExitDone;
}

}  // namespace

Command StatusCommand() {
  return MakeCommand("status", "Show how the running agent's sources, reporters and uploads are doing", DeclareStatus,
                     ShowStatus);
}

}  // namespace cli
