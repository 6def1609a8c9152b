#include <set>

#include "cli/cluster_view.h"
#include "cli/commands/commands.h"
#include "cli/node_source.h"
#include "cli/output.h"
#include "cli/question.h"
#include "cli/text/estimate_text.h"
#include "cli/text/plan_text.h"
#include "estimator/packing/estimate_json.h"
#include "estimator/planning/plan_json.h"
#include "estimator/templates/origins.h"
#include "fleet/plan/cluster_plan.h"

namespace cli {
namespace {

struct EstimateFlags {
  QuestionFlags question;
  ClusterFlags cluster;
  std::vector<std::string> drain;
  int64_t spare = 0;
  bool mix = false;
};

Flags SharedEstimateFlags(EstimateFlags& values) {
  return {
      {"--drain", "NODE", &values.drain, "Say where the pods of this node of the cluster would go"},
      {.names = "--spare",
       .value_name = "N",
       .target = &values.spare,
       .help = "Add enough that the pods of any N nodes would find room",
       .bounds = Bounds{0, 20}},
      NamespaceFlag(values.cluster, "The namespace of the manifests that name none"),
      ExistingFlag(values.cluster),
      SelectorFlag(values.cluster),
      ContextFlag(values.cluster),
  };
}

Flags DeclareEstimate(EstimateFlags& values) {
  return Together({FlagsOf(values.question),
                   {{"--mix", "", &values.mix, "Combine the templates as cheaply as it can, and do not rank them"},
                    ClusterFlag(values.cluster, /*has_choice=*/true)},
                   SharedEstimateFlags(values)});
}

Flags DeclarePluginEstimate(EstimateFlags& values) {
  return Together(
      {WorkloadFlags(values.question),
       {{"--template", "PATH", &values.question.templates,
         "New nodes are like this template, or a folder of them, and not like the cluster's own"},
        {.names = "--mix", .target = &values.mix, .help = "A cluster's new nodes always are", .heading = ""}},
       SharedEstimateFlags(values),
       {ClusterFlag(values.cluster, /*has_choice=*/false)},
       CredentialFlags(values.question.node)});
}

std::vector<estimator::NodeTemplate> TemplatesFor(const QuestionFlags& flags) {
  std::vector<estimator::NodeTemplate> templates;
  for (SourcedNode& node : NodesFor(flags))
    templates.push_back(node.from_template ? std::move(*node.from_template) : estimator::TemplateOf(node.description));
  return templates;
}

// A plan names its new nodes after their templates.
std::vector<estimator::NodeTemplate> WithNamesOfTheirOwn(std::vector<estimator::NodeTemplate> templates) {
  std::set<std::string> names;
  for (estimator::NodeTemplate& one : templates) {
    const std::string given = one.spec.name;
    for (int number = 2; !names.insert(one.spec.name).second; ++number)
      one.spec.name = fmt::format("{}.{}", given, number);
  }
  return templates;
}

int PrintPlan(const EstimateFlags& flags, const estimator::Plan& plan) {
  Print(flags.question.output == "json" ? ToJson(plan).View().DumpIndented() : PlanText(plan));
  return ExitStatusOf(plan.conclusion());
}

int PlanForCluster(const EstimateFlags& flags) {
  const QuestionFlags& question = flags.question;
  const bool moves_pods = !flags.drain.empty() || flags.spare > 0;
  if (!GivesWorkloads(question) && !moves_pods && !flags.cluster.existing.empty())
    Fail({.cause = "snapshots have no waiting pods to plan for", .fix = "give -f FILE, --drain NODE or --spare N"});
  ClusterView view(flags.cluster, question.node, /*input_is_taken=*/question.file == "-");
  fleet::ClusterPlanOptions options{.selection = view.selection(), .drain = flags.drain, .spare = flags.spare};
  if (!question.templates.empty()) options.templates = WithNamesOfTheirOwn(TemplatesFor(question));
  estimator::Input input = GivesWorkloads(question) ? InputFrom(question, view.Namespace()) : estimator::Input();
  const bool takes_the_waiting = !GivesWorkloads(question) && flags.drain.empty();
  const fleet::Fleet nodes = view.ReadFleet(
      /*only_selected=*/false, {.for_moving = moves_pods, .waiting = takes_the_waiting ? &input : nullptr});
  if (takes_the_waiting && !flags.cluster.name_space.empty()) {
    std::erase_if(input.workloads,
                  [&](const estimator::Workload& one) { return one.pod->name_space != flags.cluster.name_space; });
  }
  estimator::Plan plan = PlanOnCluster(nodes, std::move(input), std::move(options), view.Begin("Placing pods"));
  AddBudgets(view.Budgets(), plan);
  view.EndProgress();
  return PrintPlan(flags, plan);
}

// The progress line is gone by the time that this returns, as with the next.
estimator::Plan PlanForTemplates(const EstimateFlags& flags, std::string_view name_space) {
  estimator::PlanQuestion question{.templates = WithNamesOfTheirOwn(TemplatesFor(flags.question)),
                                   .spare = flags.spare};
  ProgressLine progress;
  progress.Begin("Reading the manifests");
  question.input = InputFrom(flags.question, name_space);
  progress.Begin("Placing pods");
  return MakePlan(question, [&](size_t done, size_t total) { progress.Advance(done, total); });
}

std::vector<estimator::Estimate> RankedEstimates(const QuestionFlags& flags, std::string_view name_space) {
  std::vector<estimator::NodeTemplate> templates = TemplatesFor(flags);
  ProgressLine progress;
  progress.Begin("Reading the manifests");
  const estimator::Input input = InputFrom(flags, name_space);
  std::vector<estimator::Estimate> estimates;
  for (estimator::NodeTemplate& node : templates) {
    progress.Begin("Placing pods on " + node.spec.name);
    estimates.push_back(
        EstimateNodes(std::move(node), input, [&](size_t done, size_t total) { progress.Advance(done, total); }));
  }
  Rank(estimates);
  return estimates;
}

int AnswerEstimate(const EstimateFlags& flags) {
  if (flags.cluster.given()) return PlanForCluster(flags);
  RequireNoClusterFlags(flags.cluster);
  if (!flags.drain.empty())
    Fail({.cause = "--drain is about a node that exists", .fix = "add --cluster or --existing"});
  if (flags.mix && flags.question.templates.empty()) Fail("--mix needs the templates to choose from: give --template");
  const std::string name_space = flags.cluster.name_space.empty() ? "default" : flags.cluster.name_space;
  if (flags.mix || flags.spare > 0) return PrintPlan(flags, PlanForTemplates(flags, name_space));

  const std::vector<estimator::Estimate> ranked = RankedEstimates(flags.question, name_space);
  const WallTime now = std::chrono::system_clock::now();
  const bool several = AsksAboutSeveral(flags.question);
  if (flags.question.output == "json") {
    PrintJson(several ? ToJson(ranked, now) : ToJson(ranked.front(), now));
  } else {
    Print(several ? RankingText(ranked, now) : EstimateText(ranked.front(), now));
  }
  return ExitStatusOf(ranked.front().conclusion());
}

}  // namespace

Command EstimateCommand() {
  return MakeCommand("estimate", "Say how many nodes a workload needs, from scratch or on top of the cluster's",
                     DeclareEstimate, AnswerEstimate);
}

Command PluginEstimateCommand() {
  return MakeCommand("estimate", "Say how many nodes to add for a workload, the waiting pods, a drain or a loss",
                     DeclarePluginEstimate, PlanForCluster);
}

}  // namespace cli
