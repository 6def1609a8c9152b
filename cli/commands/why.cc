#include <optional>

#include "cli/cluster_view.h"
#include "cli/commands/commands.h"
#include "cli/output.h"
#include "cli/question.h"
#include "cli/text/why_text.h"
#include "fleet/api/read_subject.h"
#include "fleet/why/diagnosis_json.h"

namespace cli {
namespace {

struct WhyFlags {
  std::vector<std::string> subject;
  std::string output;
  ClusterFlags cluster;
  NodeFlags node;
};

Flags DeclareWhy(WhyFlags& values) {
  const Flags own = {
      {.names = "pod",
       .value_name = "POD",
       .target = &values.subject,
       .help = "A pod's name, or a workload such as deployment/NAME or job/NAME.",
       .heading = "Arguments"},
      NamespaceFlag(values.cluster, "The pod's namespace. The default is the context's."),
      SelectorFlag(values.cluster),
      AnswerFormatFlag(values.output),
      ContextFlag(values.cluster),
      ClusterFlag(values.cluster, /*has_choice=*/false),
  };
  return Together({own, CredentialFlags(values.node)});
}

int SayWhy(const WhyFlags& flags) {
  ClusterView view(flags.cluster, flags.node);
  const fleet::Subject subject = fleet::ReadSubject(view.client(), flags.subject, view.Namespace());
  std::optional<fleet::Fleet> nodes;
  fleet::Progress judging;
  const auto read_fleet = [&]() -> const fleet::Fleet& {
    nodes = view.ReadFleet();
    judging = view.Begin("Judging the nodes");
    return *nodes;
  };
  const fleet::Diagnosis diagnosis =
      Diagnose(subject, read_fleet, {.selection = view.selection(), .budgets = view.Budgets()},
               [&](size_t done, size_t total) { judging(done, total); });
  view.EndProgress();
  if (IsDataFormat(flags.output)) {
    PrintData(ToJson(diagnosis), flags.output);
  } else {
    Print(WhyText(diagnosis, OutputScreen()));
  }
  return kExitDone;
}

}  // namespace

Command WhyCommand() {
  return MakeCommand({.name = "why",
                      .summary = "Say why a pod waits for a node, or why a kubelet rejected it",
                      .examples = {{"Ask about one pod", "why db-0 -n shop"},
                                   {"Ask about all the pods of a Deployment", "why deployment/db"}}},
                     DeclareWhy, SayWhy);
}

}  // namespace cli
