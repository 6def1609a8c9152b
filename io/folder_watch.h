#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "io/loop.h"

namespace io {

// Tells when files in some folders are written, replaced, created or removed.
class FolderWatch {
 public:
  // Gets the file's name, or "" when the kernel has dropped events.
  using Handler = std::function<void(std::string_view name)>;

  FolderWatch(Loop& loop, Handler on_change);

  // Repeat it to pick up a folder that was missing or has been made anew. Returns false if the kernel refuses a
  // folder that exists, as it does at its limit of watches: the caller must then poll.
  bool Watch(const std::vector<Path>& folders);

 private:
  void ReadEvents();

  Loop& loop_;
  Handler on_change_;
  UniqueFd inotify_;
  Pending readable_;
};

// The folder if it exists, and else the one to watch for its coming. The path must be absolute.
Path NearestFolder(Path folder);

}  // namespace io
