#include <iostream>

#include "base/text.h"
#include "cli/command_line.h"
#include "cli/commands/commands.h"

// GnuTLS's own switch for not starting as it loads. It comes along with libcurl's LDAP and RTMP, which we never use.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming,cert-dcl37-c,cert-dcl51-cpp)
extern "C" int _gnutls_global_init_skip() { return 1; }

int main(int argc, char** argv) {
  try {
    return cli::RunCommandLine(cli::AllCommands(), argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "cnr-agent: " << Printable(error.what()) << '\n';
    return cli::kExitFailed;
  }
}
