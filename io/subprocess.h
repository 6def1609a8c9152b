#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/loop.h"

namespace io {

struct Command {
  std::vector<std::string> arguments;    // The first is looked up on PATH. No shell is involved.
  std::vector<std::string> environment;  // NAME=value, over ours.
  Duration timeout = std::chrono::seconds(30);
  bool interactive = false;  // It gets our standard input.
};

struct CommandResult {
  std::string output;
  std::string failure;  // Empty if it exited with status 0.
};

// Runs a program with our standard error and, unless it is interactive, no standard input. Cancelling kills it.
//
// This is not Boost.Process, which takes 69 KiB of code to this file's 11 KiB (1.81, GCC 12, -Os), forks the whole
// agent, and takes over SIGCHLD.
[[nodiscard]] Pending RunCommand(Loop& loop, Command command, std::function<void(CommandResult)> on_exit);

}  // namespace io
