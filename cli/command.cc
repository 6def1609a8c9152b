#include "cli/command.h"

#include <algorithm>

#include "base/text.h"

namespace cli {

Flags Together(std::initializer_list<Flags> groups) {
  Flags all;
  for (const Flags& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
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
    if (!word->starts_with('-')) return std::ranges::count(commands, *word, &Command::name) > 0 ? word : words.end();
    const auto takes_value = [&](const Command& command) {
      const Flag* flag = FindFlag(command, *word);
      return flag != nullptr && flag->TakesValue();
    };
    if (std::ranges::any_of(commands, takes_value) && ++word == words.end()) break;
  }
  return words.end();
}

Flag OutputFlag(std::string& format, std::vector<std::string> formats) {
  std::string help = "Format; the default is " + formats.front();
  return {.names = "-o,--output", .target = &format, .help = std::move(help), .choices = std::move(formats)};
}

}  // namespace cli
