#include "cli/text/page.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace cli {
namespace {

constexpr size_t kGap = 2;
constexpr size_t kLeastRoomToWrap = 24;

Styled Spaces(size_t count) { return std::string(count, ' '); }

// Of all but the last column.
std::vector<size_t> ColumnWidths(const std::vector<Page::Row>& rows) {
  std::vector<size_t> widths;
  for (const Page::Row& row : rows) {
    for (size_t i = 0; i + 1 < row.size(); ++i) {
      if (i == widths.size()) widths.push_back(0);
      widths[i] = std::max(widths[i], row[i].width());
    }
  }
  return widths;
}

// How many columns stand side by side. The last of them may be wrapped.
size_t ColumnsThatFit(const std::vector<Page::Row>& rows, const std::vector<size_t>& widths, size_t room) {
  std::vector<size_t> needs = widths;
  size_t& last = needs.emplace_back(0);
  for (const Page::Row& row : rows) {
    if (row.size() == needs.size()) last = std::max(last, std::min(row.back().width(), kLeastRoomToWrap));
  }
  size_t count = 1;
  for (size_t used = needs.front(); count < needs.size() && used + kGap + needs[count] <= room; ++count)
    used += kGap + needs[count];
  return count;
}

// "HEADING: cell" for each of the row's cells from `first` on that says anything.
std::vector<Styled> LabelledCells(const Page::Row& headings, const Page::Row& row, size_t first) {
  std::vector<Styled> cells;
  for (size_t i = first; i < row.size(); ++i) {
    if (row[i].width() > 0 && row[i].plain() != "-")
      cells.push_back(Styled(headings[i].plain() + ": ", Colour::kDim).Join(row[i]));
  }
  return cells;
}

}  // namespace

void Page::Line(const Styled& text, size_t indent) { Paragraph(Spaces(indent), text, Spaces(indent + kGap)); }

void Page::Paragraph(const Styled& lead, const Styled& text, const Styled& later_lead) {
  const auto room_after = [&](const Styled& one) { return screen_.width - std::min(one.width(), screen_.width - 1); };
  const Styled* before = &lead;
  for (const Styled& line : text.Wrap(room_after(lead), room_after(later_lead))) {
    const std::string whole = before->Text(screen_.coloured) + line.Text(screen_.coloured);
    text_.append(whole, 0, whole.find_last_not_of(' ') + 1).append("\n");
    before = &later_lead;
  }
}

void Page::Field(std::string_view label, const std::vector<std::string>& texts) {
  for (const std::string& text : texts) {
    const Styled lead = fmt::format("  {:<15}", &text == texts.data() ? fmt::format("{}:", label) : "");
    Paragraph(lead, text, Spaces(lead.width() + kGap));
  }
}

void Page::AddRow(const Row& row, const std::vector<size_t>& widths, size_t indent) {
  Styled lead = Spaces(indent);
  for (size_t i = 0; i + 1 < row.size(); ++i) lead.Join(row[i]).Join(Spaces(widths[i] - row[i].width() + kGap));
  if (lead.width() + std::min(row.back().width(), kLeastRoomToWrap) <= screen_.width) {
    Paragraph(lead, row.back(), Spaces(lead.width() + (lead.width() + kLeastRoomToWrap < screen_.width ? kGap : 0)));
  } else {
    Paragraph({}, lead, Spaces(indent + kGap));
    Line(row.back(), indent + (2 * kGap));
  }
}

void Page::Columns(const std::vector<Row>& rows, size_t indent) {
  const std::vector<size_t> widths = ColumnWidths(rows);
  for (const Row& row : rows) AddRow(row, widths, indent);
}

void Page::Table(const std::vector<Row>& rows, size_t indent) {
  const std::vector<size_t> widths = ColumnWidths(rows);
  const size_t room = screen_.width - std::min(indent, screen_.width);
  const size_t abreast = ColumnsThatFit(rows, widths, room);
  const size_t inner = indent + (2 * kGap);
  for (const Row& row : rows) {
    const bool runs_across = row.size() < rows.front().size();
    const size_t shown = runs_across && row.size() <= abreast + 1 ? row.size() : abreast;
    AddRow({row.begin(), row.begin() + static_cast<std::ptrdiff_t>(shown)}, widths, indent);
    if (&row == &rows.front()) continue;
    Styled below;
    for (const Styled& cell : LabelledCells(rows.front(), row, shown)) {
      if (below.width() > 0 && inner + below.width() + kGap + cell.width() > screen_.width)
        Line(std::exchange(below, {}), inner);
      below.Join(Spaces(below.width() > 0 ? kGap : 0)).Join(cell);
    }
    if (below.width() > 0) Line(below, inner);
  }
}

std::vector<Page::Row> WithoutEmptyColumns(std::vector<Page::Row> rows) {
  for (size_t column = rows.front().size(); column-- > 0;) {
    const auto has_content = [&](const Page::Row& row) { return column < row.size() && row[column].width() > 0; };
    if (std::any_of(rows.begin() + 1, rows.end(), has_content)) continue;
    for (Page::Row& row : rows) {
      if (column < row.size()) row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
    }
  }
  return rows;
}

std::string Counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace cli
