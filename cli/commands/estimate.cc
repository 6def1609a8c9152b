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

Flags EstimateAnswerFlags(EstimateFlags& values) {
  const Flags flags = {
      AnswerFormatFlag(values.question.output),
      {"--drain", "NODE", &values.drain,
       "Say where the pods of this node of the cluster would go. It may be repeated."},
      {.names = "--spare",
       .value_name = "N",
       .target = &values.spare,
       .help = "Add enough nodes that the pods of any N nodes would find room elsewhere.",
       .bounds = Bounds{0, 20}},
  };
  return Under("The answer", flags);
}

Flags DeclareEstimate(EstimateFlags& values) {
  const Flags nodes = {
      TemplateFlag(values.question,
                   "New nodes are like this template or snapshot. Several, or a folder of them, are ranked."),
      {"--mix", "", &values.mix, "Find a cheap combination of the templates, in place of a ranking."},
      ClusterFlag(values.cluster, /*has_choice=*/true),
      ExistingFlag(values.cluster),
      SelectorFlag(values.cluster),
      ContextFlag(values.cluster)};
  return Together({WorkloadFlags(values.question, values.cluster), EstimateAnswerFlags(values),
                   Under("The nodes", Together({nodes, FlagsForEitherScope(values.question.node)}))});
}

Flags DeclarePluginEstimate(EstimateFlags& values) {
  const Flags nodes = {
      TemplateFlag(values.question,
                   "New nodes are like this template, or a folder of them, and not like the cluster's own."),
      {.names = "--mix", .target = &values.mix, .heading = ""},  // A cluster's new nodes always are mixed.
      SelectorFlag(values.cluster),
      ExistingFlag(values.cluster),
      ContextFlag(values.cluster),
      ClusterFlag(values.cluster, /*has_choice=*/false)};
  return Together({WorkloadFlags(values.question, values.cluster), EstimateAnswerFlags(values),
                   Under("The nodes", Together({nodes, CredentialFlags(values.question.node)}))});
}

std::vector<estimator::NodeTemplate> TemplatesOf(std::vector<SourcedNode> nodes) {
  std::vector<estimator::NodeTemplate> templates;
  templates.reserve(nodes.size());
  for (SourcedNode& node : nodes)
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
  if (IsDataFormat(flags.question.output)) {
    PrintData(ToJson(plan), flags.question.output);
  } else {
    Print(PlanText(plan, OutputScreen()));
  }
  return ExitStatusOf(plan.conclusion());
}

int PlanForCluster(const EstimateFlags& flags) {
  const QuestionFlags& question = flags.question;
  const bool moves_pods = !flags.drain.empty() || flags.spare > 0;
  if (!GivesWorkloads(question) && !moves_pods && !flags.cluster.existing.empty())
    Fail({.cause = "snapshots have no waiting pods to plan for", .fix = "give -f FILE, --drain NODE or --spare N"});
  ClusterView view(flags.cluster, question.node, question.ReadsStandardInput());
  fleet::ClusterPlanOptions options{.selection = view.selection(), .drain = flags.drain, .spare = flags.spare};
  if (!question.templates.empty()) options.templates = WithNamesOfTheirOwn(TemplatesOf(NodesFor(question)));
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
  estimator::PlanQuestion question{.templates = WithNamesOfTheirOwn(TemplatesOf(NodesFor(flags.question))),
                                   .spare = flags.spare};
  ProgressLine progress;
  progress.Begin("Reading the manifests");
  question.input = InputFrom(flags.question, name_space);
  progress.Begin("Placing pods");
  return MakePlan(question, [&](size_t done, size_t total) { progress.Advance(done, total); });
}

std::vector<estimator::Estimate> RankedEstimates(const QuestionFlags& flags,
                                                 std::vector<estimator::NodeTemplate> templates,
                                                 std::string_view name_space) {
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

  std::vector<SourcedNode> nodes = NodesFor(flags.question);
  const bool is_live = nodes.front().is_live;
  const std::vector<estimator::Estimate> ranked =
      RankedEstimates(flags.question, TemplatesOf(std::move(nodes)), name_space);
  const Moment moment{std::chrono::system_clock::now(), is_live};
  const bool several = AsksAboutSeveral(flags.question);
  if (IsDataFormat(flags.question.output)) {
    PrintData(several ? ToJson(ranked, moment.now) : ToJson(ranked.front(), moment.now), flags.question.output);
  } else {
    Print(several ? RankingText(ranked, moment, OutputScreen()) : EstimateText(ranked.front(), moment, OutputScreen()));
  }
  return ExitStatusOf(ranked.front().conclusion());
}

std::vector<ExitStatus> EstimateStatuses() {
  return {{kExitDone, "Every pod has a place, on a node that exists or a new one."},
          {kExitDoesNotFit, "Some pod has no place, however many nodes are added."},
          {kExitFailed, "The input is bad, or the answer is unknown."}};
}

}  // namespace

Command EstimateCommand() {
  return MakeCommand(
      {.name = "estimate",
       .summary = "Say how many nodes a workload needs",
       .details = "The nodes are empty ones like this node or a template. With --cluster, it fills the nodes that "
                  "exist, and says how many to add.",
       .examples = {{"How many such nodes do these manifests need?", "estimate -f manifests --template node.yaml"},
                    {"Which combination of these kinds of node is cheapest?",
                     "estimate -f manifests --template pools --mix"},
                    {"Can this node be drained?", "estimate --cluster --drain node-1"}},
       .statuses = EstimateStatuses()},
      DeclareEstimate, AnswerEstimate);
}

Command PluginEstimateCommand() {
  return MakeCommand(
      {.name = "estimate",
       .summary = "Say how many nodes to add to the cluster",
       .details = "It fills the nodes that exist first. Without -f, the pods are those that wait for a node.",
       .examples = {{"How many more nodes does this workload need?", "estimate -f db.yaml"},
                    {"Can this node be drained?", "estimate --drain node-1"},
                    {"Would the cluster survive the loss of any one node?", "estimate --spare 1"}},
       .statuses = EstimateStatuses()},
      DeclarePluginEstimate, PlanForCluster);
}

}  // namespace cli
