// The forms of names that the API server insists on.
#pragma once

#include <string_view>

namespace kube {

// Up to 63 letters and digits, with '-', '_' and '.' between them. It may be empty.
bool IsLabelValue(std::string_view text);
// A label's key, or a resource's name: such a value, after an optional domain and slash.
bool IsQualifiedName(std::string_view text);

}  // namespace kube
