#pragma once

#include <string>
#include <string_view>

namespace kube {

std::string EncodeBase64(std::string_view bytes);
// Line breaks are skipped. Fails on anything else that is not base64, without quoting it.
std::string DecodeBase64(std::string_view text);

}  // namespace kube
