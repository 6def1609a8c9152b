#include "kube/client/line_buffer.h"

#include <utility>

namespace kube {

std::vector<std::string> LineBuffer::Add(std::string_view piece) {
  std::vector<std::string> lines;
  size_t end = piece.find('\n');
  while (end != std::string_view::npos) {
    unfinished_.append(piece.substr(0, end));
    lines.push_back(std::exchange(unfinished_, {}));
    piece.remove_prefix(end + 1);
    end = piece.find('\n');
  }
  unfinished_.append(piece);
  return lines;
}

}  // namespace kube
