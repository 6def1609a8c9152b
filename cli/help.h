// The help and the man page, which are both made from the table of commands.
#pragma once

#include <string>

#include "cli/command.h"
#include "cli/text/page.h"

namespace cli {

std::string HelpText(const Program& program, Screen screen);
std::string HelpText(const Program& program, const Command& command, Screen screen);

// "fit [FLAGS]", or "why POD [FLAGS]".
std::string SynopsisOf(const Command& command);
// "-o, --output text|json"
std::string SynopsisOf(const Flag& flag);

// In roff.
std::string ManPage(const Program& agent, const Program& plugin);

}  // namespace cli
