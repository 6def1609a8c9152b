#pragma once

#include <vector>

#include "cli/command.h"

namespace cli {

// Runs the command that the arguments name, or prints the help that they ask for, and returns the exit status. Fails as
// bad input on arguments that the command does not take.
int RunCommandLine(const Program& program, std::vector<std::string> arguments);

}  // namespace cli
