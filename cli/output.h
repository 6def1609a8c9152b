// Standard output. Each function fails if writing does.
#pragma once

#include <string>

#include "base/format/fwd.h"

namespace cli {

void Print(const std::string& text);
void PrintJson(const Json& json);

}  // namespace cli
