#include "cli/command.h"

namespace cli {

Flags Together(std::initializer_list<Flags> groups) {
  Flags all;
  for (const Flags& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

Flag OutputFlag(std::string& format, std::vector<std::string> formats) {
  std::string help = "Format; the default is " + formats.front();
  return {.names = "-o,--output", .target = &format, .help = std::move(help), .choices = std::move(formats)};
}

}  // namespace cli
