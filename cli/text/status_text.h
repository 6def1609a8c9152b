#pragma once

#include <string>

#include "base/format/json.h"
#include "cli/text/page.h"

namespace cli {

// The answer of /v1/status, for people.
std::string StatusText(JsonView status, Screen screen = {});

}  // namespace cli
