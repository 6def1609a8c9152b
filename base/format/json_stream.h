#pragma once

#include <string_view>
#include <vector>

#include "base/format/json.h"

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

// Values that follow one another, as jq prints them. Fails like Json::Parse.
std::vector<Json> ParseJsonStream(std::string_view text);
