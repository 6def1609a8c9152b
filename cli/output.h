// Standard output. Each function fails if writing does, but if the reader has gone the program ends in silence.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/format/fwd.h"
#include "cli/text/page.h"

namespace cli {

void Print(const std::string& text);

// Whether that value of -o is for programs.
inline bool IsDataFormat(std::string_view format) { return format == "json" || format == "yaml"; }
// As YAML if that is the format, and else as JSON.
void PrintData(const Json& data, std::string_view format);
// The same for JSON that is made piece by piece, and need never be in memory as a whole.
using Writer = std::function<void(const std::string&)>;
void PrintStreamedData(const std::function<void(const Writer&)>& write_json, std::string_view format);

// Its width is COLUMNS, else the terminal's. It has colour if it is a terminal, and the user has not asked for plain
// text with NO_COLOR or TERM=dumb.
Screen OutputScreen();

// One message on standard error.
void Complain(const std::string& message);

}  // namespace cli
