#include "cli/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <iostream>
#include <type_traits>

#include "base/error.h"

namespace cli {
namespace {

void Declare(const Flag& flag, CLI::App& parser) {
  const auto add = [&]<typename Value>(Value* target) {
    if constexpr (std::is_same_v<Value, bool>) {
      return parser.add_flag(flag.names, *target, flag.help);
    } else {
      return parser.add_option(flag.names, *target, flag.help);
    }
  };
  CLI::Option* option = std::visit(add, flag.target)->group(flag.heading);
  if (!flag.value_name.empty()) option->type_name(flag.value_name);
  if (!flag.choices.empty()) option->check(CLI::IsMember(flag.choices));
  if (flag.bounds) option->check(CLI::Range(flag.bounds->lowest, flag.bounds->highest).description(""));
  if (option->get_positional() && !flag.may_be_left_out) option->required();
}

// As with kubectl, flags such as --context may come before the command.
void PutCommandFirst(const std::vector<Command>& commands, std::vector<std::string>& arguments) {
  if (const auto name = FindCommandWord(commands, arguments); name != arguments.end()) {
    const auto place = arguments.begin() + (name - arguments.cbegin());
    std::rotate(arguments.begin(), place, place + 1);
  }
}

}  // namespace

int RunCommandLine(const Program& description, std::vector<std::string> arguments) {
  const std::vector<Command>& commands = description.commands;
  CLI::App program(description.summary, description.name);
  program.require_subcommand(0, 1);
  program.set_version_flag("--version", "cnr-agent " CNR_AGENT_VERSION);
  for (const Command& command : commands) {
    CLI::App& parser = *program.add_subcommand(command.name, command.summary);
    if (command.hidden) parser.group("");
    for (const Flag& flag : command.flags) Declare(flag, parser);
  }
  try {
    PutCommandFirst(commands, arguments);
    std::ranges::reverse(arguments);  // As the parser wants them.
    program.parse(std::move(arguments));
  } catch (const CLI::Success& help) {
    return program.exit(help);
  } catch (const CLI::ParseError& error) {
    Fail("{} (see --help)", error.what());
  }
  for (const Command& command : commands) {
    if (program.got_subcommand(command.name)) return command.run();
  }
  std::cerr << program.help();
  return kExitFailed;
}

}  // namespace cli
