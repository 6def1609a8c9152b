#include "cli/question.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/format/yaml.h"
#include "base/text.h"
#include "cli/cluster_view.h"
#include "estimator/manifests/validation.h"

namespace cli {
namespace {

// In the order given. A file that two arguments lead to counts once.
std::vector<Path> FilesOf(const QuestionFlags& flags) {
  std::vector<Path> files;
  std::set<Path> seen;
  for (const std::string& given : flags.files) {
    if (given.empty()) Fail("-f needs the name of a file or folder");
    if (given.starts_with("https://") || given.starts_with("http://"))
      Fail({.cause = "-f does not take a URL", .fix = "pipe it from curl into -f -"});
    for (const Path& file : given == "-"
                                ? std::vector<Path>{given}
                                : ManifestFilesAt(given, flags.recursive ? Subfolders::kEnter : Subfolders::kSkip)) {
      std::error_code error;
      const Path real = canonical(file, error);
      if (seen.insert(error ? file : real).second) files.push_back(file);
    }
  }
  return files;
}

estimator::Input InputOfFiles(const QuestionFlags& flags, std::string_view name_space) {
  const estimator::InputLimits limits;
  std::vector<std::pair<std::string, std::string>> texts;
  size_t bytes = 0;
  for (const Path& file : FilesOf(flags)) {
    const std::string name = file == "-" ? "standard input" : file.string();
    bytes += texts.emplace_back(name, file == "-" ? ReadAll(STDIN_FILENO, name) : ReadFile(file)).second.size();
    if (bytes > limits.bytes) Fail("the files of -f together are larger than the limit of {} MiB", limits.bytes >> 20U);
  }
  std::vector<estimator::ManifestFile> files;
  files.reserve(texts.size());
  for (const auto& [name, text] : texts) files.push_back({name, text});
  estimator::Input input = estimator::ReadWorkloads(files, limits, name_space);
  if (flags.replicas) WithContext("--replicas", [&] { SetReplicas(*flags.replicas, limits, input); });
  return input;
}

// The same checks as on a manifest, in the flag's own terms.
void CheckAmountOfFlag(std::string_view flag, const std::string& resource, const std::string& amount) {
  // Through text, which refuses a flag that is not UTF-8 as it would a file.
  WithContext(flag, [&] {
    const Json both = Json::Parse(Json::Object().Add(resource, amount).Dump());
    estimator::CheckAmount(resource, Json(both[resource]).View());
  });
}

// Limits for both CPU and memory make it Guaranteed, which is what people mean when they ask for whole CPUs.
Json PodOfAmounts(const QuestionFlags& flags) {
  if (ParseInteger<int16_t>(flags.memory) > 0) {
    Fail({.cause = fmt::format("--memory {0} is {0} bytes", flags.memory),
          .fix = fmt::format("give a unit, as in {}Gi", flags.memory)});
  }
  StringMap limits = {{kube::kCpu, flags.cpu.empty() ? "1m" : flags.cpu},
                      {kube::kMemory, flags.memory.empty() ? "1Mi" : flags.memory}};
  for (const auto& [resource, amount] : limits) CheckAmountOfFlag("--" + resource, resource, amount);
  for (const std::string& resource : flags.resources) {
    const auto [name, amount] = WithContext("--resource", [&] { return SplitPair(resource); });
    CheckAmountOfFlag("--resource " + Excerpt(name), name, amount);
    limits[name] = amount;
  }
  Json containers = Json::Array();
  containers.Push(
      Json::Object().Add("name", "app").Add("resources", Json::Object().Add("limits", Json::ObjectOf(limits))));
  return Json::Object()
      .Add("kind", "Pod")
      .Add("metadata", Json::Object().Add("name", "query"))
      .Add("spec", Json::Object().Add("containers", std::move(containers)));
}

estimator::Input InputOfAmounts(const QuestionFlags& flags, std::string_view name_space) {
  const Json pod = PodOfAmounts(flags);
  estimator::Workload workload = estimator::ReadWorkload("Pod", pod["metadata"], pod.View(), {}, name_space);
  workload.wanted = flags.replicas.value_or(1);
  return {.workloads = {std::move(workload)}};
}

}  // namespace

bool QuestionFlags::ReadsStandardInput() const { return std::ranges::count(files, "-") > 0; }

Flags WorkloadFlags(QuestionFlags& values, ClusterFlags& cluster) {
  const Flags flags = {
      {"-f,--file,--filename", "PATH", &values.files,
       "A file or folder of manifests, in YAML or JSON, or - for standard input. It may be repeated."},
      {"-R,--recursive", "", &values.recursive, "Read the folders within those folders too."},
      {"--cpu", "N", &values.cpu, "In place of a file, ask about a Guaranteed pod with so many CPUs."},
      {"--memory", "SIZE", &values.memory, "That pod's memory, such as 16Gi."},
      {"--resource", "NAME=AMOUNT", &values.resources,
       "Another resource of that pod, such as nvidia.com/gpu=1. It may be repeated."},
      {.names = "--replicas",
       .value_name = "N",
       .target = &values.replicas,
       .help = "How many pods are wanted. It replaces the count of each workload in the files.",
       .bounds = Bounds{0, 1'000'000}},
      NamespaceFlag(cluster, "The namespace of the manifests that name none."),
  };
  return Under("The pods", flags);
}

Flag TemplateFlag(QuestionFlags& values, std::string help) {
  return {"--template", "PATH", &values.templates, std::move(help)};
}

Flag AnswerFormatFlag(std::string& format) { return OutputFlag(format, {"text", "json", "yaml"}); }

estimator::Input InputFrom(const QuestionFlags& flags, std::string_view default_namespace) {
  const bool has_files = !flags.files.empty();
  const bool has_amounts = !flags.cpu.empty() || !flags.memory.empty() || !flags.resources.empty();
  if (has_files == has_amounts) Fail("give either -f FILE, or --cpu and --memory");
  return has_files ? InputOfFiles(flags, default_namespace) : InputOfAmounts(flags, default_namespace);
}

bool GivesWorkloads(const QuestionFlags& flags) {
  return !flags.files.empty() || !flags.cpu.empty() || !flags.memory.empty() || !flags.resources.empty() ||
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
