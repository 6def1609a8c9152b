// Standard output. Each function fails if writing does.
#pragma once

#include <string>

#include "base/format/fwd.h"

namespace cli {

void Print(const std::string& text);
void PrintJson(const Json& json);

// Whether it is a terminal, and the user has not asked for plain text with NO_COLOR or TERM=dumb.
bool OutputTakesColour();

}  // namespace cli
