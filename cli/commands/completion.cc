// The commands that print what a package installs beside the program.
#include <completion_scripts.h>

#include "cli/commands/commands.h"
#include "cli/help.h"
#include "cli/output.h"

namespace cli {
namespace {

Flags DeclareShell(std::string& shell) {
  return {{.names = "shell",
           .target = &shell,
           .help = "The shell to print it for.",
           .choices = {"bash", "zsh", "fish"},
           .heading = "Arguments"}};
}

int PrintScript(const std::string& shell) {
  if (shell == "bash") Print(kBashCompletion);
  if (shell == "zsh") Print(kZshCompletion);
  if (shell == "fish") Print(kFishCompletion);
  return kExitDone;
}

int PrintManPage() {
  Print(ManPage(AgentProgram(), PluginProgram()));
  return kExitDone;
}

}  // namespace

Command CompletionCommand() {
  return MakeCommand({.name = "completion",
                      .summary = "Print the script that lets a shell complete commands and values",
                      .details = "The .deb installs all three. For `kubectl cnr`, kubectl's own completion is enough.",
                      .examples = {{"Print the script for bash, to be sourced in ~/.bashrc", "completion bash"}}},
                     DeclareShell, PrintScript);
}

Command ManPageCommand() {
  return {{.name = "man-page", .summary = "Print the man page", .hidden = true}, {}, PrintManPage};
}

}  // namespace cli
