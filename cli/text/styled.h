// Text with colours, for a terminal that shows them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cli {

enum class Colour : uint8_t { kPlain, kBold, kDim, kRed, kGreen, kYellow, kBlue, kMagenta, kCyan };

// One line, or a part of one. Whatever goes in, no control character comes out but those of its colours.
class Styled {
 public:
  Styled() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): plain text converts, so that a row reads as a list of its cells.
  Styled(const std::string& text, Colour colour = Colour::kPlain) { Add(text, colour); }

  Styled& Add(std::string_view text, Colour colour = Colour::kPlain);
  Styled& Join(const Styled& more);

  // In characters.
  size_t width() const { return width_; }
  const std::string& text(bool coloured) const { return coloured ? coloured_ : plain_; }

 private:
  std::string plain_;
  std::string coloured_;
  size_t width_ = 0;
};

// Each row on a line, in columns. The last cell of a row widens no column, so a short row may run across. A column that
// has only its heading is left out.
std::string StyledTable(const std::vector<std::vector<Styled>>& rows, bool coloured, size_t indent = 0);

}  // namespace cli
