#include "cli/commands/commands.h"
#include "cli/node_source.h"
#include "cli/output.h"
#include "cli/progress_line.h"
#include "cli/question.h"
#include "cli/text/estimate_text.h"
#include "estimator/packing/estimate_json.h"
#include "estimator/templates/origins.h"

namespace cli {
namespace {

struct EstimateOutput {
  std::string text;
  estimator::Conclusion conclusion = estimator::Conclusion::kFits;
};

// The progress line is gone by the time that this returns.
EstimateOutput WorkOutEstimate(const QuestionFlags& flags) {
  std::vector<SourcedNode> nodes = NodesFor(flags);
  ProgressLine progress;
  progress.Begin("Reading the manifests");
  const estimator::Input input = InputFrom(flags);
  std::vector<estimator::Estimate> estimates;
  for (SourcedNode& node : nodes) {
    progress.Begin("Placing pods on " + node.description.node_name);
    estimates.push_back(
        EstimateNodes(node.from_template ? std::move(*node.from_template) : estimator::TemplateOf(node.description),
                      input, [&](size_t done, size_t total) { progress.Advance(done, total); }));
  }
  progress.Begin("Writing the answer");
  Rank(estimates);
  const estimator::Estimate& best = estimates.front();
  const WallTime now = std::chrono::system_clock::now();
  const bool several = AsksAboutSeveral(flags);
  if (flags.output != "json")
    return {several ? RankingText(estimates, now) : EstimateText(best, now), best.conclusion()};
  return {(several ? ToJson(estimates, now) : ToJson(best, now)).View().DumpIndented(), best.conclusion()};
}

int AnswerEstimate(const QuestionFlags& flags) {
  const EstimateOutput output = WorkOutEstimate(flags);
  Print(output.text);
  if (output.conclusion == estimator::Conclusion::kUnknown) return kExitFailed;
  return output.conclusion == estimator::Conclusion::kFits ? kExitDone : kExitDoesNotFit;
}

}  // namespace

Command EstimateCommand() {
  return MakeCommand<QuestionFlags>(
      "estimate", "Say how many nodes like this one, or like a template, a workload needs", FlagsOf, AnswerEstimate);
}

}  // namespace cli
