#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace kube {

// Takes a stream that arrives in arbitrary pieces apart into lines.
class LineBuffer {
 public:
  // The lines that `piece` completes, without their line breaks.
  std::vector<std::string> Add(std::string_view piece);
  // Of the line that has begun and not ended.
  size_t unfinished_bytes() const { return unfinished_.size(); }

 private:
  std::string unfinished_;
};

}  // namespace kube
