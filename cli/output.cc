#include "cli/output.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "base/files.h"
#include "base/format/json.h"

namespace cli {

void Print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    FailWithErrno("cannot write the output");
}

void PrintJson(const Json& json) { Print(json.View().DumpIndented()); }

bool OutputTakesColour() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value == nullptr ? "" : value);
  };
  return isatty(STDOUT_FILENO) != 0 && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
}

}  // namespace cli
