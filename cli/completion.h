#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace cli {

// Answers kubectl's request to complete the last of a plugin's `words`: a candidate on each line, and then a directive.
// Names come from the cluster that the other words lead to. If that fails, there are no candidates.
int PrintCompletions(const Program& program, std::vector<std::string> words);

}  // namespace cli
