#include "cli/text/styled.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace cli {
namespace {

bool StartsCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80U; }

// How many bytes of `text` go on a line of that width.
size_t EndOfLine(std::string_view text, size_t width) {
  size_t limit = 0;
  for (size_t seen = 0; limit < text.size(); ++limit) {
    if (StartsCharacter(text[limit]) && seen++ == width) break;
  }
  if (limit == text.size()) return limit;
  const size_t space = text.rfind(' ', limit);
  if (space != std::string_view::npos && space > text.find_first_not_of(' ')) return space;
  const size_t mark = text.find_last_of(",/", limit - 1);
  return mark == std::string_view::npos ? limit : mark + 1;
}

}  // namespace

Styled& Styled::Add(std::string_view text, Colour colour) {
  AddPrintable(Printable(text), colour);
  return *this;
}

void Styled::AddPrintable(std::string_view text, Colour colour) {
  if (text.empty()) return;
  plain_ += text;
  spans_.push_back({plain_.size(), colour});
  width_ += static_cast<size_t>(std::ranges::count_if(text, StartsCharacter));
}

Styled& Styled::Join(const Styled& more) {
  for (const Span& span : more.spans_) spans_.push_back({plain_.size() + span.end, span.colour});
  plain_ += more.plain_;
  width_ += more.width_;
  return *this;
}

std::string Styled::Text(bool coloured) const {
  static constexpr std::array kCodes = {0, 1, 2, 31, 32, 33, 34, 35, 36};
  if (!coloured) return plain_;
  std::string text;
  size_t start = 0;
  for (const auto& [end, colour] : spans_) {
    const std::string part = plain_.substr(start, end - start);
    text += colour == Colour::kPlain ? part
                                     : fmt::format("\033[{}m{}\033[0m", kCodes.at(static_cast<size_t>(colour)), part);
    start = end;
  }
  return text;
}

Styled Styled::Bytes(size_t start, size_t end) const {
  Styled part;
  for (auto span = std::ranges::upper_bound(spans_, start, {}, &Span::end); start < end; ++span) {
    const size_t stop = std::min(span->end, end);
    part.AddPrintable(std::string_view(plain_).substr(start, stop - start), span->colour);
    start = stop;
  }
  return part;
}

std::vector<Styled> Styled::Wrap(size_t first_width, size_t later_width) const {
  if (width_ <= first_width) return {*this};
  std::vector<Styled> lines;
  for (size_t start = 0; start < plain_.size();) {
    const size_t end =
        start + EndOfLine(std::string_view(plain_).substr(start), lines.empty() ? first_width : later_width);
    lines.push_back(Bytes(start, end));
    start = plain_.find_first_not_of(' ', end);
  }
  return lines;
}

}  // namespace cli
