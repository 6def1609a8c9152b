#include <algorithm>

#include "base/files.h"
#include "cli/command_line.h"
#include "cli/commands/commands.h"
#include "cli/completion.h"
#include "cli/output.h"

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
    const cli::Program program = is_plugin ? cli::PluginProgram() : cli::AgentProgram();
    if (!arguments.empty() && arguments.front() == "__complete")  // From the shells' scripts.
      return cli::PrintCompletions(program, {arguments.begin() + 1, arguments.end()});
    return cli::RunCommandLine(program, arguments);
  } catch (const std::exception& error) {
    cli::Complain(std::string(is_plugin ? "kubectl cnr: " : "cnr-agent: ") + error.what());
    return cli::kExitFailed;
  }
}
