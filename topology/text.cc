#include "topology/text.h"

#include <fmt/core.h>

#include <algorithm>

#include "topology/error.h"

std::string_view Trim(std::string_view text) {
  // Some kernels end a sysfs value with a NUL.
  constexpr std::string_view kBlank(" \t\r\n\0", 5);
  const size_t first = text.find_first_not_of(kBlank);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlank) - first + 1);
}

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    if (const auto piece = Trim(text.substr(start, end - start)); !piece.empty()) pieces.push_back(piece);
    start = end + 1;
  }
  return pieces;
}

std::pair<std::string, std::string> SplitPair(std::string_view text, char separator) {
  const size_t at = text.find(separator);
  if (at == std::string_view::npos || Trim(text.substr(0, at)).empty())
    Fail("\"{}\" is not of the form NAME{}VALUE", Excerpt(text), separator);
  return {std::string(Trim(text.substr(0, at))), std::string(Trim(text.substr(at + 1)))};
}

std::string Printable(std::string_view text) {
  std::string safe;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const auto next = static_cast<unsigned char>(i + 1 < text.size() ? text[i + 1] : 0);
    if (byte < 0x20 || byte == 0x7f) {
      safe += fmt::format("\\x{:02x}", byte);
    } else if (byte == 0xc2 && next >= 0x80 && next <= 0x9f) {  // Terminals obey the C1 controls too.
      safe += fmt::format("\\u{:04x}", next);
      ++i;
    } else {
      safe += text[i];
    }
  }
  return safe;
}

std::string Excerpt(std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  while (max_bytes > 0 && (static_cast<unsigned char>(text[max_bytes]) & 0xc0U) == 0x80) --max_bytes;
  return std::string(text.substr(0, max_bytes)) + "...";
}
