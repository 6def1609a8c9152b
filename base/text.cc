#include "base/text.h"

#include <fmt/core.h>
#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <algorithm>

#include "base/error.h"

namespace {

// The C1 controls, Unicode's line breaks, and what reverses the direction of the text that follows.
bool IsWideControl(unsigned character) {
  return (character >= 0x80 && character <= 0x9f) || (character >= 0x2028 && character <= 0x202e) ||
         (character >= 0x2066 && character <= 0x2069);
}

}  // namespace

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
  while (!text.empty()) {
    rapidjson::MemoryStream bytes(text.data(), text.size());
    unsigned character = 0;
    const bool valid = rapidjson::UTF8<>::Decode(bytes, &character);
    if (!valid || character < 0x20 || character == 0x7f) {
      safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    } else if (IsWideControl(character)) {
      safe += fmt::format("\\u{:04x}", character);
    } else {
      safe += text.substr(0, bytes.Tell());
    }
    text.remove_prefix(valid ? bytes.Tell() : 1);
  }
  return safe;
}

std::string Excerpt(std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  while (max_bytes > 0 && (static_cast<unsigned char>(text[max_bytes]) & 0xc0U) == 0x80) --max_bytes;
  return std::string(text.substr(0, max_bytes)) + "...";
}
