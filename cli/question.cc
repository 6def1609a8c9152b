#include "cli/question.h"

#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/format/json.h"
#include "base/text.h"

namespace cli {
namespace {

estimator::Input InputOfFile(const std::string& file, std::string_view name_space) {
  const bool piped = file == "-";
  const std::string name = piped ? "standard input" : file;
  const std::string text = piped ? ReadAll(STDIN_FILENO, name) : ReadFile(name);
  return WithContext(name, [&] { return estimator::ReadWorkloads(text, {}, name_space); });
}

// Limits for both CPU and memory make it Guaranteed, which is what people mean when they ask for whole CPUs.
Json PodOfAmounts(const QuestionFlags& flags) {
  if (ParseInteger<int16_t>(flags.memory) > 0) {
    Fail({.cause = fmt::format("--memory {0} is {0} bytes", flags.memory),
          .fix = fmt::format("give a unit, as in {}Gi", flags.memory)});
  }
  StringMap limits = {{kube::kCpu, flags.cpu.empty() ? "1m" : flags.cpu},
                      {kube::kMemory, flags.memory.empty() ? "1Mi" : flags.memory}};
  for (const std::string& resource : flags.resources) {
    const auto [name, amount] = WithContext("--resource", [&] { return SplitPair(resource); });
    limits[name] = amount;
  }
  Json containers = Json::Array();
  containers.Push(
      Json::Object().Add("name", "app").Add("resources", Json::Object().Add("limits", Json::ObjectOf(limits))));
  const Json pod = Json::Object()
                       .Add("kind", "Pod")
                       .Add("metadata", Json::Object().Add("name", "query"))
                       .Add("spec", Json::Object().Add("containers", std::move(containers)));
  // Through text, which refuses a flag that is not UTF-8 as it would a file.
  return Json::Parse(pod.Dump());
}

estimator::Input InputOfAmounts(const QuestionFlags& flags, std::string_view name_space) {
  const Json pod = PodOfAmounts(flags);
  estimator::Workload workload = estimator::ReadWorkload("Pod", pod["metadata"], pod.View(), {}, name_space);
  workload.wanted = flags.replicas.value_or(1);
  return {.workloads = {std::move(workload)}};
}

}  // namespace

Flags WorkloadFlags(QuestionFlags& values) {
  return {
      {"-f,--file", "FILE", &values.file, "Manifests, in YAML or JSON; - is standard input"},
      {"--cpu", "N", &values.cpu, "In place of a file: a Guaranteed pod with these CPUs"},
      {"--memory", "SIZE", &values.memory, "And this memory"},
      {"--resource", "NAME=AMOUNT", &values.resources, "And this, such as nvidia.com/gpu=1"},
      {.names = "--replicas",
       .value_name = "N",
       .target = &values.replicas,
       .help = "And this many of it",
       .bounds = Bounds{0, 1'000'000}},
      OutputFlag(values.output, {"text", "json"}),
  };
}

Flags FlagsOf(QuestionFlags& values) {
  const Flag templates = {"--template", "PATH", &values.templates,
                          "Ask about this template or snapshot, or a folder of them, and not this node"};
  return Together({WorkloadFlags(values), {templates}, FlagsOf(values.node)});
}

estimator::Input InputFrom(const QuestionFlags& flags, std::string_view default_namespace) {
  const bool has_file = !flags.file.empty();
  const bool has_amounts = !flags.cpu.empty() || !flags.memory.empty() || !flags.resources.empty();
  if (has_file == has_amounts) Fail("give either -f FILE, or --cpu and --memory");
  if (has_file && flags.replicas)
    Fail({.cause = "--replicas goes with --cpu and --memory", .fix = "a file has its own counts"});
  return has_file ? InputOfFile(flags.file, default_namespace) : InputOfAmounts(flags, default_namespace);
}

bool GivesWorkloads(const QuestionFlags& flags) {
  return !flags.file.empty() || !flags.cpu.empty() || !flags.memory.empty() || !flags.resources.empty() ||
         flags.replicas;
}

int ExitStatusOf(estimator::Conclusion conclusion) {
  if (conclusion == estimator::Conclusion::kUnknown) return kExitFailed;
  return conclusion == estimator::Conclusion::kFits ? kExitDone : kExitDoesNotFit;
}

bool AsksAboutSeveral(const QuestionFlags& flags) {
  if (flags.templates.size() != 1) return flags.templates.size() > 1;
  std::error_code ignored;
  return std::filesystem::is_directory(flags.templates.front(), ignored);
}

}  // namespace cli
