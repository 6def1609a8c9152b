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
  // NOLINTBEGIN(google-explicit-constructor): plain text converts, so that a row reads as a list of its cells.
  Styled(const std::string& text, Colour colour = Colour::kPlain) { Add(text, colour); }
  Styled(const char* text, Colour colour = Colour::kPlain) { Add(text, colour); }
  // NOLINTEND(google-explicit-constructor)

  Styled& Add(std::string_view text, Colour colour = Colour::kPlain);
  Styled& Join(const Styled& more);

  // In characters.
  size_t width() const { return width_; }
  const std::string& plain() const { return plain_; }
  std::string Text(bool coloured) const;

  // Lines of at most those widths, which must not be 0. It breaks at spaces, else after a comma or slash, and within a
  // word only if that is longer than a line.
  std::vector<Styled> Wrap(size_t first_width, size_t later_width) const;

 private:
  struct Span {
    size_t end = 0;  // In the bytes of `plain_`. It starts where the one before ends.
    Colour colour = Colour::kPlain;
  };

  void AddPrintable(std::string_view text, Colour colour);
  Styled Bytes(size_t start, size_t end) const;

  std::string plain_;
  std::vector<Span> spans_;
  size_t width_ = 0;
};

}  // namespace cli
