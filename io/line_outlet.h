#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "base/time.h"

namespace io {

// Writes lines to a descriptor, and never waits for its reader. While the reader keeps up, each is written at once.
// Otherwise they queue for a thread of their own, and those beyond the queue's size are dropped. Any thread may use it.
class LineOutlet {
 public:
  // Words the line that stands where that many were dropped.
  using Notice = std::function<std::string(int64_t dropped)>;

  // It does not own `fd`, and leaves it blocking, since other processes may share it.
  LineOutlet(int fd, size_t most_queued_bytes, Notice notice);

  // `line` ends in a newline.
  void Write(const std::string& line);
  // Returns whether all has been written within that time.
  bool Flush(Duration patience);
  int64_t dropped() const;

 private:
  struct Queue;
  std::shared_ptr<Queue> queue_;  // Shared with the thread, which a reader that never reads keeps for ever.
};

}  // namespace io
