// The upstream functions named here are in staging/src/k8s.io/apimachinery/pkg/util/validation/validation.go.
#include "kube/objects/names.h"

#include <algorithm>
#include <cctype>

namespace kube {
namespace {

// Letters and digits, with any of the characters of `between` among them.
bool IsWord(std::string_view text, std::string_view between) {
  const auto is_alphanumeric = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; };
  return !text.empty() && is_alphanumeric(text.front()) && is_alphanumeric(text.back()) &&
         std::ranges::all_of(text,
                             [&](char c) { return is_alphanumeric(c) || between.find(c) != std::string_view::npos; });
}

// Mirrors IsDNS1123Subdomain.
bool IsDomain(std::string_view text) {
  const size_t dot = text.find('.');
  return text.size() <= 253 && IsWord(text.substr(0, dot), "-") &&
         std::ranges::none_of(text, [](char c) { return c >= 'A' && c <= 'Z'; }) &&
         (dot == std::string_view::npos || IsDomain(text.substr(dot + 1)));
}

}  // namespace

// Mirrors IsValidLabelValue.
bool IsLabelValue(std::string_view text) { return text.empty() || (text.size() <= 63 && IsWord(text, "-_.")); }

// Mirrors IsQualifiedName.
bool IsQualifiedName(std::string_view text) {
  const size_t slash = text.find('/');
  const bool has_domain = slash != std::string_view::npos;
  if (has_domain && !IsDomain(text.substr(0, slash))) return false;
  const std::string_view name = has_domain ? text.substr(slash + 1) : text;
  return !name.empty() && IsLabelValue(name);
}

}  // namespace kube
