#include "cli/text/page.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace cli {

void Page::Line(std::string_view text, size_t indent) {
  text = text.substr(0, text.find_last_not_of(' ') + 1);
  text_.append(indent, ' ').append(Printable(text)).append("\n");
}

void Page::Field(std::string_view label, const std::vector<std::string>& texts) {
  for (const std::string& text : texts)
    Line(fmt::format("{:<15}{}", &text == texts.data() ? fmt::format("{}:", label) : "", text), 2);
}

void Page::Table(const std::vector<Row>& rows, size_t indent) {
  std::vector<size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const Row& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) line += fmt::format("{:<{}}", row[i], widths[i] + 2);
    Line(line, indent);
  }
}

std::string Counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace cli
