#include "cli/completion.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "cli/output.h"
#include "fleet/api/read_subject.h"
#include "kube/client/blocking_client.h"
#include "kube/client/paths.h"

namespace cli {
namespace {

using Words = std::vector<std::string>;

// Those of ShellCompDirective in github.com/spf13/cobra, as bits.
constexpr int kCompleteFiles = 0;
constexpr int kNoSpaceAfter = 2;
constexpr int kNoFiles = 4;

// Of "--context x" or "--context=x". Empty if it is not given.
std::string ValueOf(const Words& words, std::initializer_list<std::string_view> names) {
  for (size_t i = 0; i < words.size(); ++i) {
    for (const std::string_view name : names) {
      if (words[i] == name && i + 1 < words.size()) return words[i + 1];
      if (words[i].starts_with(fmt::format("{}=", name))) return words[i].substr(name.size() + 1);
    }
  }
  return "";
}

// One page, since somebody waits at a prompt. There is no terminal for a login.
Words NamesInCluster(const Words& words, const kube::Resource& resource, bool namespaced) {
  const kube::Cluster cluster =
      kube::FindClusterAsKubectl(ValueOf(words, {"--kubeconfig"}), {.context = ValueOf(words, {"--context"})});
  std::string name_space = ValueOf(words, {"-n", "--namespace"});
  if (name_space.empty()) name_space = cluster.name_space.empty() ? "default" : cluster.name_space;
  kube::BlockingClient client(&cluster);
  const std::string path = namespaced ? kube::CollectionPath(resource, name_space) : kube::CollectionPath(resource);
  const Json list = client.Require(client.Send("GET", path + "?limit=1000"), "list", resource);
  return list["items"].Map([](JsonView item) { return item["metadata"]["name"].String(); });
}

// "db-0" and "deployment/", or after such a kind "deployment/db".
Words Subjects(const Words& words, const std::string& typed) {
  const size_t slash = typed.find('/');
  if (slash == std::string::npos) {
    Words names = NamesInCluster(words, kube::kPods, true);
    for (const std::string& kind : fleet::SubjectKinds()) names.push_back(kind + "/");
    return names;
  }
  Words names = NamesInCluster(words, fleet::ResourceOfSubjectKind(typed.substr(0, slash)), true);
  for (std::string& name : names) name.insert(0, typed, 0, slash + 1);
  return names;
}

Words ValuesOf(const Flag& flag, const Words& words, const std::string& typed) {
  try {
    if (flag.value_name == "CONTEXT") return kube::ContextsIn(kube::KubectlsFiles(ValueOf(words, {"--kubeconfig"})));
    if (flag.value_name == "NAMESPACE") return NamesInCluster(words, kube::kNamespaces, false);
    if (flag.value_name == "NODE") return NamesInCluster(words, kube::kNodes, false);
    if (flag.value_name == "POD") return Subjects(words, typed);
  } catch (const std::runtime_error&) {
    return {};  // A message would land in the middle of the line that is being typed.
  }
  Words choices = flag.choices;
  if (const size_t comma = typed.rfind(','); flag.takes_list && comma != std::string::npos) {
    std::erase_if(choices,
                  [&](const std::string& choice) { return std::ranges::count(Split(typed, ','), choice) > 0; });
    for (std::string& choice : choices) choice.insert(0, typed, 0, comma + 1);
  }
  return choices;
}

Words FlagNames(const Command& command) {
  Words names;
  for (const Flag& flag : command.flags) {
    for (const std::string_view name : Split(flag.names, ',')) {
      if (name.starts_with('-') && !flag.heading.empty()) names.push_back(fmt::format("{}\t{}", name, flag.help));
    }
  }
  return names;
}

// The flag or argument whose value comes next. Null if there is none.
const Flag* AwaitedFlag(const Program& program, const Command* command, const Words& words) {
  for (const Command& any : program.commands) {
    const Flag* last = words.empty() || (command != nullptr && command != &any) ? nullptr : FindFlag(any, words.back());
    if (last != nullptr && last->TakesValue()) return last;
  }
  if (command == nullptr) return nullptr;
  if (const auto argument = std::ranges::find_if(command->flags, &Flag::IsArgument); argument != command->flags.end())
    return &*argument;
  // As in `--template a.yaml b.yaml`.
  const Flag* open = nullptr;
  for (const std::string& word : words) {
    if (word.starts_with('-')) open = FindFlag(*command, word);
  }
  return open != nullptr && std::holds_alternative<Words*>(open->target) ? open : nullptr;
}

}  // namespace

int PrintCompletions(const Program& program, Words words) {
  std::string typed;
  if (!words.empty()) typed = std::move(words.back());
  if (!words.empty()) words.pop_back();
  // The shell replaces only what follows the sign.
  if (const size_t sign = typed.find('='); typed.starts_with('-') && sign != std::string::npos) {
    words.push_back(typed.substr(0, sign));
    typed.erase(0, sign + 1);
  }
  const auto name = FindCommandWord(program.commands, words);
  const Command* command = name == words.end() ? nullptr : FindCommand(program, *name);
  const bool awaits_command = name == words.end() || (*name == "help" && name + 1 == words.end());

  Words candidates;
  int directive = kNoFiles;
  if (command != nullptr && typed.starts_with('-')) {
    candidates = FlagNames(*command);
  } else if (const Flag* flag = AwaitedFlag(program, command, words)) {
    candidates = ValuesOf(*flag, words, typed);
    if (flag->value_name == "FILE" || flag->value_name == "PATH" || flag->value_name == "DIR")
      directive = kCompleteFiles;
  } else if (awaits_command) {
    for (const Command& one : program.commands) {
      if (!one.hidden) candidates.push_back(one.name + "\t" + one.summary);
    }
    if (name == words.end()) candidates.emplace_back("help\tShow a command's flags, with examples");
  }
  std::erase_if(candidates,
                [&](const std::string& one) { return !one.starts_with(typed) || one.find('\n') != std::string::npos; });
  if (candidates.size() == 1 && candidates.front().ends_with('/')) directive += kNoSpaceAfter;
  for (const std::string& candidate : candidates) Print(candidate + "\n");
  Print(fmt::format(":{}\n", directive));
  return kExitDone;
}

}  // namespace cli
