#include "cli/text/styled.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace cli {

Styled& Styled::Add(std::string_view text, Colour colour) {
  static constexpr std::array kCodes = {0, 1, 2, 31, 32, 33, 34, 35, 36};
  const std::string safe = Printable(text);
  plain_ += safe;
  coloured_ += colour == Colour::kPlain || safe.empty()
                   ? safe
                   : fmt::format("\033[{}m{}\033[0m", kCodes.at(static_cast<size_t>(colour)), safe);
  const auto starts_character = [](char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80U; };
  width_ += static_cast<size_t>(std::ranges::count_if(safe, starts_character));
  return *this;
}

Styled& Styled::Join(const Styled& more) {
  plain_ += more.plain_;
  coloured_ += more.coloured_;
  width_ += more.width_;
  return *this;
}

std::string StyledTable(const std::vector<std::vector<Styled>>& rows, bool coloured, size_t indent) {
  std::vector<size_t> widths(rows.front().size());
  std::vector<bool> has_content(widths.size());
  for (const std::vector<Styled>& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      if (i + 1 < row.size()) widths[i] = std::max(widths[i], row[i].width());
      if (&row != &rows.front() && row[i].width() > 0) has_content[i] = true;
    }
  }
  std::string text;
  for (const std::vector<Styled>& row : rows) {
    std::string line(indent, ' ');
    for (size_t i = 0; i < row.size(); ++i) {
      if (!has_content[i]) continue;
      line += row[i].text(coloured);
      if (i + 1 < row.size()) line.append(widths[i] - row[i].width() + 2, ' ');
    }
    text.append(line, 0, line.find_last_not_of(' ') + 1).append("\n");
  }
  return text;
}

}  // namespace cli
