#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cli {

// Text for a terminal. Whatever goes in, control characters do not come out.
class Page {
 public:
  using Row = std::vector<std::string>;

  void Line(std::string_view text, size_t indent = 0);
  // "  Label:   text" for each text, with the label on the first alone.
  void Field(std::string_view label, const std::vector<std::string>& texts);
  // In columns, each as wide as its widest cell.
  void Table(const std::vector<Row>& rows, size_t indent = 0);

  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

// "1 pod", "2 pods"
std::string Counted(int64_t count, std::string_view noun);

}  // namespace cli
