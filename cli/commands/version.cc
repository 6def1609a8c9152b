#include "cli/commands/commands.h"
#include "cli/output.h"

namespace cli {
namespace {

int PrintVersion() {
  Print("cnr-agent " CNR_AGENT_VERSION "\n");
  return kExitDone;
}

}  // namespace

Command VersionCommand() {
  return {{.name = "version", .summary = "Print the version", .examples = {{"Print it", "version"}}}, {}, PrintVersion};
}

}  // namespace cli
