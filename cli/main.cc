#include <algorithm>
#include <iostream>

#include "base/files.h"
#include "base/text.h"
#include "cli/command_line.h"
#include "cli/commands/commands.h"
#include "cli/completion.h"

// GnuTLS's own switch for not starting as it loads. It comes along with libcurl's LDAP and RTMP, which we never use.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming,cert-dcl37-c,cert-dcl51-cpp)
extern "C" int _gnutls_global_init_skip() { return 1; }

int main(int argc, char** argv) {
  // kubectl finds a plugin, and its completion, by these names. Both are links to this binary.
  const std::string name = argc > 0 ? Path(argv[0]).filename().string() : "";
  const bool is_plugin = name == "kubectl-cnr";
  const std::vector<std::string> arguments(argv + std::min(argc, 1), argv + argc);
  try {
    if (name == "kubectl_complete-cnr") return cli::PrintCompletions(cli::PluginProgram(), arguments);
    return cli::RunCommandLine(is_plugin ? cli::PluginProgram() : cli::AgentProgram(), arguments);
  } catch (const std::exception& error) {
    std::cerr << (is_plugin ? "kubectl cnr: " : "cnr-agent: ") << Printable(error.what()) << '\n';
    return cli::kExitFailed;
  }
}
