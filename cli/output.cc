#include "cli/output.h"

#include <cstdio>

#include "base/files.h"
#include "base/format/json.h"

namespace cli {

void Print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    FailWithErrno("cannot write the output");
}

void PrintJson(const Json& json) { Print(json.View().DumpIndented()); }

}  // namespace cli
