#include "estimator/fit/fit.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/cluster_view.h"
#include "cli/commands/commands.h"
#include "cli/commands/fit_gate.h"
#include "cli/node_source.h"
#include "cli/output.h"
#include "cli/question.h"
#include "cli/text/cluster_fit_text.h"
#include "cli/text/fit_text.h"
#include "estimator/fit/fit_json.h"
#include "estimator/fit/readmission.h"
#include "fleet/fit/cluster_fit_json.h"

namespace cli {
namespace {

struct FitFlags {
  QuestionFlags question;
  ClusterFlags cluster;
  bool evict = false;
  std::optional<int64_t> priority;
  std::vector<std::string> required;
  bool strict = false;
  estimator::TopologyChoice topology;

  Gate gate() const {
    return {.requirements = {.pinned = std::ranges::count(required, "pinned") > 0,
                             .aligned = std::ranges::count(required, "aligned") > 0},
            .strict = strict};
  }
};

Flags FitAnswerFlags(FitFlags& values) {
  const Flags flags = {
      AnswerFormatFlag(values.question.output),
      {"--evict", "", &values.evict, "If the pod does not fit, name the fewest pods that would have to go."},
      {"--priority", "N", &values.priority, "The pod's priority, for --evict."},
      {.names = "--require",
       .target = &values.required,
       .help = "Exit with 1 unless each pod's largest container gets CPUs of its own (pinned), and also each "
               "container has all it holds on one NUMA node (aligned).",
       .choices = {"pinned", "aligned"},
       .takes_list = true},
      {"--strict", "", &values.strict,
       "Exit with 2 if anything was not evaluated, the answer has a caveat, or a pod breaks a LimitRange."},
      {.names = "--policy",
       .target = &values.topology.policy,
       .help = "Try this topology policy with the same pods in place, and name those that it would not admit again.",
       .choices = {kube::kTopologyPolicies.begin(), kube::kTopologyPolicies.end()}},
      {.names = "--scope",
       .target = &values.topology.scope,
       .help = "Try this scope of the topology policy, in the same way.",
       .choices = {"container", "pod"}},
  };
  return Under("The answer", flags);
}

Flags DeclareFit(FitFlags& values) {
  const Flags nodes = {
      TemplateFlag(values.question,
                   "Ask about this template or snapshot, or a folder of them, and not about this node."),
      ClusterFlag(values.cluster, /*has_choice=*/true), ExistingFlag(values.cluster), SelectorFlag(values.cluster),
      ContextFlag(values.cluster)};
  return Together({WorkloadFlags(values.question, values.cluster), FitAnswerFlags(values),
                   Under("The nodes", Together({nodes, FlagsForEitherScope(values.question.node)}))});
}

Flags DeclarePluginFit(FitFlags& values) {
  const Flags nodes = {SelectorFlag(values.cluster), OnlyNodeFlag(values.question.node), ExistingFlag(values.cluster),
                       ContextFlag(values.cluster), ClusterFlag(values.cluster, /*has_choice=*/false)};
  return Together({WorkloadFlags(values.question, values.cluster), FitAnswerFlags(values),
                   Under("The nodes", Together({nodes, CredentialFlags(values.question.node)}))});
}

// So that a saved answer is not taken for what the node does today.
void PrintWhatIsTried(const FitFlags& flags) {
  if (flags.topology.empty() || IsDataFormat(flags.question.output)) return;
  std::vector<std::string> changes;
  if (!flags.topology.policy.empty()) changes.push_back("policy " + flags.topology.policy);
  if (!flags.topology.scope.empty()) changes.push_back("scope " + flags.topology.scope);
  Print(fmt::format("If the kubelet had the {}:\n", fmt::join(changes, " and the ")));
}

int ExitWith(const GateResult& result) {
  if (!result.complaint.empty()) Complain(result.complaint);
  return result.exit_status;
}

int AnswerOnCluster(const FitFlags& flags) {
  if (!flags.question.templates.empty())
    Fail("--template is about nodes that need not exist, so it goes with neither --cluster nor --existing");
  ClusterView view(flags.cluster, flags.question.node, flags.question.ReadsStandardInput());
  estimator::Input input = InputFrom(flags.question, view.Namespace());
  fleet::Fleet nodes = view.ReadFleet();
  if (!flags.topology.empty()) nodes.Amend([&](snapshot::Snapshot& node) { Apply(flags.topology, node); });
  const std::string& format = flags.question.output;
  const fleet::ClusterFitOptions options{.selection = view.selection(),
                                         .evict = flags.evict,
                                         .priority = flags.priority,
                                         .requirements = flags.gate().requirements,
                                         .readmits = !flags.topology.empty(),
                                         .keep_answers = IsDataFormat(format),
                                         .budgets = view.Budgets()};
  const fleet::ClusterFit fit = FitOnCluster(nodes, std::move(input), options, view.Begin("Judging the nodes"));
  view.EndProgress();
  PrintWhatIsTried(flags);
  if (IsDataFormat(format)) {
    PrintStreamedData([&](const auto& write) { WriteJson(fit, std::chrono::system_clock::now(), write); }, format);
  } else {
    Print(ClusterFitText(fit, OutputScreen()));
  }
  return ExitWith(Check(flags.gate(), fit));
}

void PrintAnswers(const QuestionFlags& flags, const std::vector<estimator::FitAnswer>& answers, Moment moment) {
  const bool several = AsksAboutSeveral(flags);
  const auto to_json = [&](const estimator::FitAnswer& answer) { return ToJson(answer, moment.now); };
  if (!IsDataFormat(flags.output)) {
    Print(several ? FitTable(answers, moment, OutputScreen()) : FitText(answers.front(), moment, OutputScreen()));
  } else if (several) {
    PrintData(Json::Object()
                  .Add("fits", std::ranges::any_of(answers, &estimator::FitAnswer::fits))
                  .Add("conclusion", NameOf(estimator::ConclusionOnAny(answers)))
                  .Add("answers", Json::ArrayOf(answers, to_json)),
              flags.output);
  } else {
    PrintData(to_json(answers.front()), flags.output);
  }
}

int AnswerFit(const FitFlags& flags) {
  if (flags.cluster.given()) return AnswerOnCluster(flags);
  RequireNoClusterFlags(flags.cluster);
  const std::string& name_space = flags.cluster.name_space;
  const estimator::Input input = InputFrom(flags.question, name_space.empty() ? "default" : name_space);
  const estimator::FitOptions options{.evict = flags.evict,
                                      .priority = flags.priority,
                                      .readmits = !flags.topology.empty(),
                                      .requirements = flags.gate().requirements};
  std::vector<SourcedNode> nodes = NodesFor(flags.question);
  std::vector<estimator::FitAnswer> answers;
  for (SourcedNode& node : nodes) {
    Apply(flags.topology, node.description);
    estimator::FitAnswer& answer =
        answers.emplace_back(estimator::Fit(estimator::MakeModel(std::move(node.description)), input, options));
    if (answer.eviction) estimator::AddBudgets(node.budgets, *answer.eviction);
  }
  PrintWhatIsTried(flags);
  PrintAnswers(flags.question, answers, {std::chrono::system_clock::now(), nodes.front().is_live});
  return ExitWith(Check(flags.gate(), answers));
}

std::vector<ExitStatus> FitStatuses() {
  return {{kExitDone, "Every wanted replica fits."},
          {kExitDoesNotFit, "A replica does not fit, or does not meet --require."},
          {kExitFailed, "The input is bad, the answer is unknown, or it does not meet --strict."}};
}

}  // namespace

Command FitCommand() {
  return MakeCommand(
      {.name = "fit",
       .summary = "Say whether a pod would be admitted, and on which CPUs",
       .details = "It is about this node, unless you name other nodes. It changes nothing.",
       .examples = {{"Would this node admit a pod of this size?",
                     "fit --cpu 8 --memory 16Gi --resource nvidia.com/gpu=1"},
                    {"Which nodes of the cluster would admit 3 replicas?", "fit -f db.yaml --replicas 3 --cluster"},
                    {"Fail a CI job unless every pod would be pinned on such a node",
                     "fit -R -f manifests --template node.yaml --require pinned,aligned"}},
       .statuses = FitStatuses()},
      DeclareFit, AnswerFit);
}

Command PluginFitCommand() {
  return MakeCommand({.name = "fit",
                      .summary = "Say which nodes would admit a pod, and where its replicas would go",
                      .details = "It changes nothing.",
                      .examples = {{"Which nodes would admit this workload?", "fit -f db.yaml"},
                                   {"Which pods would have to leave the pool for a pod of this size?",
                                    "fit --cpu 8 --memory 16Gi -l pool=db --evict --priority 1000"},
                                   {"Would it fit under a stricter policy, and what would that break?",
                                    "fit -f db.yaml --policy single-numa-node"}},
                      .statuses = FitStatuses()},
                     DeclarePluginFit, AnswerOnCluster);
}

}  // namespace cli
