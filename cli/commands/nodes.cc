#include "cli/cluster_view.h"
#include "cli/commands/commands.h"
#include "cli/output.h"
#include "cli/question.h"
#include "cli/text/nodes_text.h"
#include "fleet/vacancy/vacancy_json.h"

namespace cli {
namespace {

struct NodesFlags {
  std::string output;
  ClusterFlags cluster;
  NodeFlags node;
};

Flags DeclareNodes(NodesFlags& values) {
  const Flags own = {
      {.names = "name",
       .value_name = "NODE",
       .target = &values.node.node_name,
       .help = "Show only this node, with a map of its CPUs and the pod that holds each.",
       .heading = "Arguments",
       .may_be_left_out = true},
      SelectorFlag(values.cluster),
      AnswerFormatFlag(values.output),
      ExistingFlag(values.cluster),
      ContextFlag(values.cluster),
      ClusterFlag(values.cluster, /*has_choice=*/false),
  };
  return Together({own, CredentialFlags(values.node)});
}

int ShowNodes(const NodesFlags& flags) {
  NodeFlags node = flags.node;
  // As `kubectl get nodes -o name` writes it.
  if (constexpr std::string_view kKind = "node/"; node.node_name.starts_with(kKind))
    node.node_name.erase(0, kKind.size());
  ClusterView view(flags.cluster, node);
  const fleet::Fleet nodes = view.ReadFleet(/*only_selected=*/true);
  const fleet::FleetVacancy vacancy = VacancyOf(nodes, view.selection(), view.Begin("Measuring the nodes"));
  view.EndProgress();
  if (IsDataFormat(flags.output)) {
    PrintData(ToJson(vacancy), flags.output);
  } else {
    Print(NodesText(vacancy, OutputScreen()));
  }
  return kExitDone;
}

}  // namespace

Command NodesCommand() {
  return MakeCommand({.name = "nodes",
                      .summary = "Show what is free on each NUMA node of the cluster's nodes",
                      .examples = {{"Show every node of a pool", "nodes -l pool=db"},
                                   {"Show which pod holds each CPU of one node", "nodes node-1"}}},
                     DeclareNodes, ShowNodes);
}

}  // namespace cli
