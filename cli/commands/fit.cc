#include "estimator/fit/fit.h"

#include <algorithm>

#include "cli/commands/commands.h"
#include "cli/node_source.h"
#include "cli/output.h"
#include "cli/question.h"
#include "cli/text/fit_text.h"
#include "estimator/fit/fit_json.h"
#include "snapshot/format/snapshot_json.h"

namespace cli {
namespace {

struct FitFlags {
  QuestionFlags question;
  bool evict = false;
  std::optional<int64_t> priority;
};

Flags DeclareFit(FitFlags& values) {
  const Flags own = {
      {"--evict", "", &values.evict, "If it does not fit, name the fewest pods that would have to go"},
      {"--priority", "N", &values.priority, "The pod's priority, for --evict"},
  };
  return Together({FlagsOf(values.question), own});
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
  const estimator::Input input = InputFrom(flags.question);
  std::vector<estimator::FitAnswer> answers;
  for (SourcedNode& node : NodesFor(flags.question)) {
    estimator::FitAnswer& answer = answers.emplace_back(estimator::Fit(
        estimator::MakeModel(std::move(node.description)), input, {.evict = flags.evict, .priority = flags.priority}));
    if (answer.eviction) estimator::AddBudgets(node.budgets, *answer.eviction);
  }
  const bool fits = std::ranges::any_of(answers, &estimator::FitAnswer::fits);
  PrintAnswers(flags.question, answers, fits);
  if (estimator::ConclusionOnAny(answers) == estimator::Conclusion::kUnknown) return kExitFailed;
  return fits ? kExitDone : kExitDoesNotFit;
}

}  // namespace

Command FitCommand() {
  return MakeCommand("fit", "Say whether a workload would be admitted, and on which CPUs", DeclareFit, AnswerFit);
}

}  // namespace cli
