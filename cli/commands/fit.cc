#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/format/yaml.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/node_source.h"
#include "cli/text/fit_text.h"
#include "estimator/fit/fit_json.h"

namespace cli {
namespace {

// Limits for both CPU and memory make it Guaranteed, which is what people mean when they ask for whole CPUs.
std::string QuickManifest(const Flags& flags) {
  StringMap limits = {{kube::kCpu, flags.cpu.empty() ? "1m" : flags.cpu},
                      {kube::kMemory, flags.memory.empty() ? "1Mi" : flags.memory}};
  for (const std::string& resource : flags.resources) {
    const auto [name, amount] = WithContext("--resource", [&] { return SplitPair(resource); });
    limits[name] = amount;
  }
  Json containers = Json::Array();
  containers.Push(
      Json::Object().Add("name", "app").Add("resources", Json::Object().Add("limits", Json::ObjectOf(limits))));
  return Json::Object()
      .Add("kind", "Pod")
      .Add("metadata", Json::Object().Add("name", "query"))
      .Add("spec", Json::Object().Add("containers", std::move(containers)))
      .Dump();
}

}  // namespace

estimator::Input InputFrom(const Flags& flags) {
  const bool quick = !flags.cpu.empty() || !flags.memory.empty() || !flags.resources.empty();
  if (quick != flags.file.empty()) Fail("give either -f FILE, or --cpu and --memory");
  if (flags.replicas && !quick)
    Fail({.cause = "--replicas goes with --cpu and --memory", .fix = "a file has its own counts"});
  if (!quick) {
    const std::string name = flags.file == "-" ? "standard input" : flags.file;
    const std::string text = flags.file == "-" ? ReadAll(STDIN_FILENO, name) : ReadFile(name);
    return WithContext(name, [&] { return estimator::ReadWorkloads(text); });
  }
  if (ParseInteger<int16_t>(flags.memory) > 0)
    Fail("--memory {0} is {0} bytes; give a unit, as in {0}Gi", flags.memory);
  const Json pod = Json::Parse(QuickManifest(flags));
  estimator::Input input{.workloads = {estimator::ReadWorkload("Pod", pod["metadata"], pod.View())}};
  input.workloads.front().wanted = flags.replicas.value_or(1);
  return input;
}

int FitCommand(const Flags& flags) {
  const estimator::Input input = InputFrom(flags);
  std::vector<estimator::FitAnswer> answers;
  for (SourcedNode& node : NodesFor(flags)) {
    estimator::FitAnswer& answer = answers.emplace_back(estimator::Fit(
        estimator::MakeModel(std::move(node.description)), input, {.evict = flags.evict, .priority = flags.priority}));
    if (answer.eviction) estimator::AddBudgets(node.budgets, *answer.eviction);
  }
  const WallTime now = std::chrono::system_clock::now();
  const bool fits = std::ranges::any_of(answers, &estimator::FitAnswer::fits);
  const auto to_json = [now](const estimator::FitAnswer& answer) { return ToJson(answer, now); };
  if (!AsksAboutSeveral(flags)) {
    Print(flags.output == "json" ? to_json(answers.front()).View().DumpIndented() : FitText(answers.front(), now));
  } else if (flags.output == "json") {
    Print(Json::Object().Add("fits", fits).Add("answers", Json::ArrayOf(answers, to_json)).View().DumpIndented());
  } else {
    Print(FitTable(answers, now));
  }
  return fits ? kExitDone : kExitDoesNotFit;
}

int SnapshotCommand(const Flags& flags) {
  const Json snapshot = ToJson(ThisNode(flags).description);
  Print(flags.output == "yaml" ? ToYaml(snapshot.View()) : snapshot.View().DumpIndented());
  return kExitDone;
}

}  // namespace cli
