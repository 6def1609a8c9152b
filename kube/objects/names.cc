#include "kube/objects/names.h"

#include <algorithm>
#include <cctype>

namespace kube {
namespace {

bool IsWord(std::string_view text, std::string_view between) {
  const auto is_alphanumeric = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; };
  return !text.empty() && is_alphanumeric(text.front()) && is_alphanumeric(text.back()) &&
         std::ranges::all_of(text,
                             [&](char c) { return is_alphanumeric(c) || between.find(c) != std::string_view::npos; });
}

bool IsDomain(std::string_view text) {
  const size_t dot = text.find('.');
  return text.size() <= 253 && IsWord(text.substr(0, dot), "-") &&
         std::ranges::none_of(text, [](char c) { return c >= 'A' && c <= 'Z'; }) &&
         (dot == std::string_view::npos || IsDomain(text.substr(dot + 1)));
}

}  // namespace

bool IsLabelValue(std::string_view text) { return text.empty() || (text.size() <= 63 && IsWord(text, "-_.")); }

bool IsQualifiedName(std::string_view text) {
  const size_t slash = text.find('/');
  const std::string_view name = text.substr(slash + 1);
  return !name.empty() && IsLabelValue(name) && (slash == std::string_view::npos || IsDomain(text.substr(0, slash)));
}

}  // namespace kube
