#include "cli/command.h"

#include <algorithm>

#include "base/text.h"

namespace cli {

Flags Together(std::initializer_list<Flags> groups) {
  Flags all;
  for (const Flags& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

Flags Under(const std::string& heading, Flags flags) {
  for (Flag& flag : flags) {
    if (!flag.heading.empty()) flag.heading = heading;
  }
  return flags;
}

const Command* FindCommand(const Program& program, std::string_view name) {
  const auto found = std::ranges::find(program.commands, name, &Command::name);
  return found == program.commands.end() ? nullptr : &*found;
}

const Flag* FindFlag(const Command& command, std::string_view word) {
  for (const Flag& flag : command.flags) {
    if (word.starts_with('-') && std::ranges::count(Split(flag.names, ','), word) > 0) return &flag;
  }
  return nullptr;
}

std::vector<std::string>::const_iterator FindCommandWord(const std::vector<Command>& commands,
                                                         const std::vector<std::string>& words) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (!word->starts_with('-')) return word;
    const auto takes_value = [&](const Command& command) {
      const Flag* flag = FindFlag(command, *word);
      return flag != nullptr && flag->TakesValue();
    };
    if (std::ranges::any_of(commands, takes_value) && ++word == words.end()) break;
  }
  return words.end();
}

Flag OutputFlag(std::string& format, std::vector<std::string> formats) {
  std::string help = "The format of the output. The default is " + formats.front() + ".";
  return {.names = "-o,--output", .target = &format, .help = std::move(help), .choices = std::move(formats)};
}

}  // namespace cli
