#pragma once

#include <string_view>
#include <vector>

#include "base/format/json.h"

// Values that follow one another, as jq prints them. Fails like Json::Parse.
std::vector<Json> ParseJsonStream(std::string_view text);
