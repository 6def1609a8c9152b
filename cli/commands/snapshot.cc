#include "base/format/yaml.h"
#include "cli/cluster_view.h"
#include "cli/commands/commands.h"
#include "cli/node_source.h"
#include "cli/output.h"
#include "fleet/saved_fleet.h"
#include "snapshot/format/snapshot_json.h"

namespace cli {
namespace {

struct SnapshotFlags {
  std::string output;
  NodeFlags node;
  ClusterFlags cluster;
};

Flags DeclareSnapshot(SnapshotFlags& values) {
  return Together(
      {{OutputFlag(values.output, {"json", "yaml"})},
       FlagsOf(values.node),
       {ClusterFlag(values.cluster, /*has_choice=*/true), SelectorFlag(values.cluster), ContextFlag(values.cluster)}});
}

Flags DeclarePluginSnapshot(SnapshotFlags& values) {
  const Flags own = {OutputFlag(values.output, {"json", "yaml"}), SelectorFlag(values.cluster),
                     OnlyNodeFlag(values.node), ContextFlag(values.cluster),
                     ClusterFlag(values.cluster, /*has_choice=*/false)};
  return Together({own, CredentialFlags(values.node)});
}

int PrintClusterSnapshot(const SnapshotFlags& flags) {
  ClusterView view(flags.cluster, flags.node);
  const fleet::Fleet nodes = view.ReadFleet();
  view.EndProgress();
  if (flags.output != "yaml") {
    WriteSavedFleet(nodes, view.selection(), Print);
    return kExitDone;
  }
  std::string json;
  WriteSavedFleet(nodes, view.selection(), [&](const std::string& piece) { json += piece; });
  Print(ToYaml(Json::Parse(json).View()));
  return kExitDone;
}

int PrintSnapshot(const SnapshotFlags& flags) {
  if (flags.cluster.given()) return PrintClusterSnapshot(flags);
  RequireNoClusterFlags(flags.cluster);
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
  return MakeCommand("snapshot", "Print this node's state, or every node's, to ask about it elsewhere", DeclareSnapshot,
                     PrintSnapshot);
}

Command PluginSnapshotCommand() {
  return MakeCommand("snapshot", "Print every node's state, to ask about it later with --existing",
                     DeclarePluginSnapshot, PrintClusterSnapshot);
}

}  // namespace cli
