#include "cli/command_line.h"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <iostream>
#include <type_traits>

#include "base/error.h"
#include "base/text.h"
#include "cli/help.h"
#include "cli/output.h"
#include "cli/spelling.h"

namespace cli {
namespace {

using Arguments = std::vector<std::string>;

// Help is read by people even in a pipe, which is then a pager.
Screen ScreenForHelp() { return {.width = std::min<size_t>(OutputScreen().width, 80)}; }

std::string WhereHelpIs(const Program& program, const Command& command) {
  return fmt::format("see `{} help {}`", program.name, command.name);
}

// As the user would write it: "--output", or for an argument "POD".
std::string ShownName(const Flag& flag) {
  return flag.IsArgument() ? SynopsisOf(flag) : std::string(Split(flag.names, ',').back());
}

// Empty if the flag takes that value. The parser's own words for these are a programmer's.
std::string ComplaintAbout(const Flag& flag, const std::string& value) {
  if (!flag.choices.empty() && std::ranges::count(flag.choices, value) == 0)
    return fmt::format("\"{}\" is not one of {}", Excerpt(value), fmt::join(flag.choices, ", "));
  const auto number = ParseInteger<int64_t>(value);
  if (flag.bounds && (!number || *number < flag.bounds->lowest || *number > flag.bounds->highest))
    return fmt::format("\"{}\" is not a whole number from {} to {}", Excerpt(value), flag.bounds->lowest,
                       flag.bounds->highest);
  if (std::holds_alternative<std::optional<int64_t>*>(flag.target) && !number)
    return fmt::format("\"{}\" is not a whole number", Excerpt(value));
  if (double ignored = 0;
      std::holds_alternative<std::optional<double>*>(flag.target) && !CLI::detail::lexical_cast(value, ignored))
    return fmt::format("\"{}\" is not a number", Excerpt(value));
  return "";
}

bool TakesOneValue(const Flag& flag) { return flag.TakesValue() && !std::holds_alternative<Arguments*>(flag.target); }

CLI::Option* Declare(const Flag& flag, CLI::App& parser) {
  const auto add = [&]<typename Value>(Value* target) {
    if constexpr (std::is_same_v<Value, bool>) {
      return parser.add_flag(flag.names, *target, flag.help);
    } else {
      return parser.add_option(flag.names, *target, flag.help);
    }
  };
  CLI::Option* option = std::visit(add, flag.target);
  if (TakesOneValue(flag) && !flag.IsArgument()) option->take_last();  // A repeat is refused later, in our own words.
  if (flag.takes_list) option->delimiter(',');
  return option->check([&flag](const std::string& value) { return ComplaintAbout(flag, value); });
}

[[noreturn]] void FailOnUnknownCommand(const Program& program, const std::string& word) {
  Arguments names;
  for (const Command& command : program.commands) {
    if (!command.hidden) names.push_back(command.name);
  }
  const std::string likeliest = LikeliestWord(word, names);
  Fail({.cause = fmt::format("there is no command \"{}\"", Excerpt(word)),
        .fix = likeliest.empty() ? fmt::format("see `{} help`", program.name)
                                 : fmt::format("did you mean {}?", likeliest)});
}

// Empty if there is no telling.
std::string GuessAtFlag(const Command& command, std::string_view word) {
  const std::string_view name = word.substr(0, word.find('='));
  if (name == "--gpu" || name == "--gpus") {
    if (FindFlag(command, "--resource") != nullptr) return "give a device as --resource nvidia.com/gpu=1";
    if (FindFlag(command, "--device") != nullptr) return "give devices as --device nvidia.com/gpu=8";
  }
  if (name == "--hugepages" && FindFlag(command, "--resource") != nullptr)
    return "give hugepages as --resource hugepages-1Gi=4Gi";
  Arguments names;
  for (const Flag& flag : command.flags) {
    if (!flag.IsArgument() && !flag.heading.empty()) names.push_back(ShownName(flag));
  }
  const std::string likeliest = LikeliestWord(name, names);
  return likeliest.empty() ? "" : fmt::format("did you mean {}?", likeliest);
}

[[noreturn]] void FailOnLeftovers(const Program& program, const Command& command, const Arguments& leftovers) {
  const auto flag = std::ranges::find_if(leftovers, [](const std::string& word) { return word.starts_with('-'); });
  std::string fix = flag == leftovers.end() ? "" : GuessAtFlag(command, *flag);
  if (flag == leftovers.end() && FindFlag(command, "-f") != nullptr) fix = "if that is a file, put -f before it";
  Fail({.cause =
            fmt::format("{} does not take {}", command.name, Excerpt(fmt::to_string(fmt::join(leftovers, " ")), 200)),
        .fix = fix.empty() ? WhereHelpIs(program, command) : fix});
}

// The parser would take the next word for the value of `--require=`, as an unset variable leaves it.
void RefuseEmptyChoice(const Command& command, const Arguments& arguments) {
  for (const std::string_view word : arguments) {
    const Flag* flag = word.ends_with('=') ? FindFlag(command, word.substr(0, word.size() - 1)) : nullptr;
    if (flag != nullptr && !flag->choices.empty()) Fail("{} needs a value", ShownName(*flag));
  }
}

int RunCommand(const Program& program, const Command& command, Arguments arguments) {
  RefuseEmptyChoice(command, arguments);
  CLI::App parser;
  parser.allow_extras();
  std::vector<std::pair<const Flag*, const CLI::Option*>> declared;
  declared.reserve(command.flags.size());
  const bool has_argument = std::ranges::any_of(command.flags, &Flag::IsArgument);
  for (const Flag& flag : command.flags) {
    CLI::Option* option = Declare(flag, parser);
    // Otherwise a repeatable flag would swallow the argument.
    if (has_argument && !flag.IsArgument()) option->allow_extra_args(false);
    declared.emplace_back(&flag, option);
  }
  try {
    std::ranges::reverse(arguments);  // As the parser wants them.
    parser.parse(std::move(arguments));
  } catch (const CLI::CallForHelp&) {
    Print(HelpText(program, command, ScreenForHelp()));
    return kExitDone;
  } catch (const CLI::ArgumentMismatch& error) {
    Fail({.cause = fmt::format("{} needs a value", Split(error.what(), ':').front()),
          .fix = WhereHelpIs(program, command)});
  } catch (const CLI::ParseError& error) {
    Fail({.cause = error.what(), .fix = WhereHelpIs(program, command)});
  }
  for (const auto& [flag, option] : declared) {
    if (TakesOneValue(*flag) && option->count() > 1) Fail("{} may be given only once", ShownName(*flag));
  }
  if (parser.remaining_size() > 0) FailOnLeftovers(program, command, parser.remaining());
  for (const auto& [flag, option] : declared) {
    if (flag->IsArgument() && !flag->may_be_left_out && option->count() == 0)
      Fail({.cause = fmt::format("{} needs {}", command.name, ShownName(*flag)), .fix = WhereHelpIs(program, command)});
  }
  return command.run();
}

int PrintHelp(const Program& program, const Arguments& topics) {
  const bool is_general = topics.empty() || topics.front() == "help" || topics.front().starts_with('-');
  const Command* command = is_general ? nullptr : FindCommand(program, topics.front());
  if (!is_general && command == nullptr) FailOnUnknownCommand(program, topics.front());
  Print(is_general ? HelpText(program, ScreenForHelp()) : HelpText(program, *command, ScreenForHelp()));
  return kExitDone;
}

}  // namespace

int RunCommandLine(const Program& program, Arguments arguments) {
  if (arguments.empty()) {
    std::cerr << HelpText(program, ScreenForHelp());
    return kExitFailed;
  }
  const std::string first = arguments.front();
  if (first == "help" || first == "--help" || first == "-h")
    return PrintHelp(program, {arguments.begin() + 1, arguments.end()});
  if (first == "--version") return FindCommand(program, "version")->run();
  // As with kubectl, flags such as --context may come before the command.
  const auto word = FindCommandWord(program.commands, arguments);
  if (word == arguments.end())
    Fail({.cause = "no command is given", .fix = fmt::format("see `{} help`", program.name)});
  const Command* command = FindCommand(program, *word);
  if (command == nullptr) FailOnUnknownCommand(program, *word);
  arguments.erase(word);
  return RunCommand(program, *command, std::move(arguments));
}

}  // namespace cli
