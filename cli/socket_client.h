#pragma once

#include <optional>
#include <string_view>

#include "base/files.h"
#include "base/format/json.h"

namespace cli {

// `given` if set, else the system's socket, else the user's. Nothing if none was given and neither exists.
std::optional<Path> FindAgent(const Path& given);

// The agent's answer to a GET. Fails with its message, or with the reason why it could not be asked.
Json AskAgent(const Path& socket, std::string_view target);

}  // namespace cli
