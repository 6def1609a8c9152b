#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cli {

// The known word that `typed` most likely stands for: one that is a slip or two away, or that starts with it. Empty if
// there is none.
std::string LikeliestWord(std::string_view typed, const std::vector<std::string>& known);

}  // namespace cli
