#include "base/format/yaml.h"
#include "cli/commands/commands.h"
#include "cli/node_source.h"
#include "cli/output.h"
#include "snapshot/format/snapshot_json.h"

namespace cli {
namespace {

struct SnapshotFlags {
  std::string output;
  NodeFlags node;
};

Flags DeclareSnapshot(SnapshotFlags& values) {
  return Together({{OutputFlag(values.output, {"json", "yaml"})}, FlagsOf(values.node)});
}

int PrintSnapshot(const SnapshotFlags& flags) {
  const Json snapshot = ToJson(ThisNode(flags.node).description);
  if (flags.output == "yaml") {
    Print(ToYaml(snapshot.View()));
  } else {
    PrintJson(snapshot);
  }
  return kExitDone;
}

}  // namespace

Command SnapshotCommand() {
  return MakeCommand("snapshot", "Print this node's state, for use as a --template elsewhere", DeclareSnapshot,
                     PrintSnapshot);
}

}  // namespace cli
