#pragma once

#include <string>

#include "base/format/json.h"

namespace cli {

// The answer of /v1/status, for people.
std::string StatusText(JsonView status);

}  // namespace cli
