#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace cli {

// Answers a request of kubectl or a shell to complete the last of `words`: a candidate on each line, then a directive.
// Names come from the cluster that the other words lead to. If that fails, there are no candidates.
int PrintCompletions(const Program& program, std::vector<std::string> words);

}  // namespace cli
