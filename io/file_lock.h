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
  // If its file has been removed, makes another, on which it is not held.
  void ReopenIfRemoved();

 private:
  Path path_;
  UniqueFd file_;
};

}  // namespace io
