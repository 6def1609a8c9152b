#include "estimator/fit/fit.h"

#include <algorithm>

#include "cli/cluster_view.h"
#include "cli/commands/commands.h"
#include "cli/node_source.h"
#include "cli/output.h"
#include "cli/question.h"
#include "cli/text/cluster_fit_text.h"
#include "cli/text/fit_text.h"
#include "estimator/fit/fit_json.h"
#include "fleet/fit/cluster_fit_json.h"

namespace cli {
namespace {

struct FitFlags {
  QuestionFlags question;
  ClusterFlags cluster;
  bool evict = false;
  std::optional<int64_t> priority;
};

Flags SharedFitFlags(FitFlags& values) {
  return {
      {"--evict", "", &values.evict, "If it does not fit, name the fewest pods that would have to go"},
      {"--priority", "N", &values.priority, "The pod's priority, for --evict"},
      NamespaceFlag(values.cluster, "The namespace of the manifests that name none"),
      ExistingFlag(values.cluster),
      SelectorFlag(values.cluster),
      ContextFlag(values.cluster),
  };
}

Flags DeclareFit(FitFlags& values) {
  return Together(
      {FlagsOf(values.question), {ClusterFlag(values.cluster, /*has_choice=*/true)}, SharedFitFlags(values)});
}

Flags DeclarePluginFit(FitFlags& values) {
  return Together({WorkloadFlags(values.question),
                   SharedFitFlags(values),
                   {OnlyNodeFlag(values.question.node), ClusterFlag(values.cluster, /*has_choice=*/false)},
                   CredentialFlags(values.question.node)});
}

int AnswerOnCluster(const FitFlags& flags) {
  if (!flags.question.templates.empty())
    Fail("--template is about nodes that need not exist, so it goes with neither --cluster nor --existing");
  ClusterView view(flags.cluster, flags.question.node, /*input_is_taken=*/flags.question.file == "-");
  estimator::Input input = InputFrom(flags.question, view.Namespace());
  const fleet::Fleet nodes = view.ReadFleet();
  const bool as_json = flags.question.output == "json";
  const fleet::ClusterFitOptions options{.selection = view.selection(),
                                         .evict = flags.evict,
                                         .priority = flags.priority,
                                         .keep_answers = as_json,
                                         .budgets = view.Budgets()};
  const fleet::ClusterFit fit = FitOnCluster(nodes, std::move(input), options, view.Begin("Judging the nodes"));
  view.EndProgress();
  if (as_json) {
    WriteJson(fit, std::chrono::system_clock::now(), Print);
  } else {
    Print(ClusterFitText(fit));
  }
  return ExitStatusOf(fit.conclusion());
}

void PrintAnswers(const QuestionFlags& flags, const std::vector<estimator::FitAnswer>& answers, bool fits) {
  const WallTime now = std::chrono::system_clock::now();
  const bool several = AsksAboutSeveral(flags);
  const auto to_json = [now](const estimator::FitAnswer& answer) { return ToJson(answer, now); };
  if (flags.output != "json") {
    Print(several ? FitTable(answers, now) : FitText(answers.front(), now));
  } else if (several) {
    PrintJson(Json::Object()
                  .Add("fits", fits)
                  .Add("conclusion", NameOf(estimator::ConclusionOnAny(answers)))
                  .Add("answers", Json::ArrayOf(answers, to_json)));
  } else {
    PrintJson(to_json(answers.front()));
  }
}

int AnswerFit(const FitFlags& flags) {
  if (flags.cluster.given()) return AnswerOnCluster(flags);
  RequireNoClusterFlags(flags.cluster);
  const std::string& name_space = flags.cluster.name_space;
  const estimator::Input input = InputFrom(flags.question, name_space.empty() ? "default" : name_space);
  std::vector<estimator::FitAnswer> answers;
  for (SourcedNode& node : NodesFor(flags.question)) {
    estimator::FitAnswer& answer = answers.emplace_back(estimator::Fit(
        estimator::MakeModel(std::move(node.description)), input, {.evict = flags.evict, .priority = flags.priority}));
    if (answer.eviction) estimator::AddBudgets(node.budgets, *answer.eviction);
  }
  const bool fits = std::ranges::any_of(answers, &estimator::FitAnswer::fits);
  PrintAnswers(flags.question, answers, fits);
  return ExitStatusOf(estimator::ConclusionOnAny(answers));
}

}  // namespace

Command FitCommand() {
  return MakeCommand("fit", "Say whether a workload would be admitted, here or in the cluster, and on which CPUs",
                     DeclareFit, AnswerFit);
}

Command PluginFitCommand() {
  return MakeCommand("fit", "Say which nodes would admit a workload, and where its replicas would go", DeclarePluginFit,
                     AnswerOnCluster);
}

}  // namespace cli
