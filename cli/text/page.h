#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "cli/text/styled.h"

namespace cli {

// Where text is shown. The default suits a pipe: no line is broken, so that grep finds whole sentences.
struct Screen {
  size_t width = std::numeric_limits<int>::max();
  bool coloured = false;
};

// Text for a terminal, in lines that fit it. Whatever goes in, control characters do not come out.
class Page {
 public:
  using Row = std::vector<Styled>;

  explicit Page(Screen screen) : screen_(screen) {}

  // What does not fit goes on, indented a little further.
  void Line(const Styled& text, size_t indent = 0);
  // `text` after `lead`, and what does not fit after `later_lead`.
  void Paragraph(const Styled& lead, const Styled& text, const Styled& later_lead);
  // "  Label:   text" for each text, with the label on the first alone.
  void Field(std::string_view label, const std::vector<std::string>& texts);
  // In columns, under the first row as headings. The last cell of a row widens no column, so a short row may run
  // across. Columns for which the screen is too narrow go below each row, as "HEADING: cell".
  void Table(const std::vector<Row>& rows, size_t indent = 0);
  // The same without headings, where only the last cell of a row may be long.
  void Columns(const std::vector<Row>& rows, size_t indent = 0);

  const std::string& text() const { return text_; }

 private:
  void AddRow(const Row& row, const std::vector<size_t>& widths, size_t indent);

  Screen screen_;
  std::string text_;
};

// The rows without the columns that have only a heading.
std::vector<Page::Row> WithoutEmptyColumns(std::vector<Page::Row> rows);

// "1 pod", "2 pods"
std::string Counted(int64_t count, std::string_view noun);

}  // namespace cli
