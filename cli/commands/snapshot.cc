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
       FlagsForEitherScope(values.node),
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
  PrintStreamedData([&](const Writer& write) { WriteSavedFleet(nodes, view.selection(), write); }, flags.output);
  return kExitDone;
}

int PrintSnapshot(const SnapshotFlags& flags) {
  if (flags.cluster.given()) return PrintClusterSnapshot(flags);
  RequireNoClusterFlags(flags.cluster);
  PrintData(ToJson(ThisNode(flags.node).description), flags.output);
  return kExitDone;
}

}  // namespace

Command SnapshotCommand() {
  return MakeCommand({.name = "snapshot",
                      .summary = "Print this node's state, to ask about it later or elsewhere",
                      .details = "Save it in a file, and give that to `fit` or `estimate` as --template or --existing.",
                      .examples = {{"Print this node's state", "snapshot -o yaml"},
                                   {"Print the state of every node of the cluster", "snapshot --cluster"}}},
                     DeclareSnapshot, PrintSnapshot);
}

Command PluginSnapshotCommand() {
  return MakeCommand({.name = "snapshot",
                      .summary = "Print every node's state, to ask about it later or elsewhere",
                      .details = "Save it in a file, and give that to `fit`, `nodes` or `estimate` as --existing.",
                      .examples = {{"Print the state of one pool's nodes", "snapshot -l pool=db"}}},
                     DeclarePluginSnapshot, PrintClusterSnapshot);
}

}  // namespace cli
