#pragma once

#include "base/files.h"

namespace io {

// An exclusive lock on a file, which the kernel releases however the process ends.
class FileLock {
 public:
  // Creates the file and its folder.
  explicit FileLock(const Path& path);

  // False while another process holds it.
  bool TryTake();

 private:
  UniqueFd file_;
};

}  // namespace io
