#pragma once

#include <optional>

#include "base/files.h"
#include "io/file_lock.h"

namespace agent {

// The file locks that keep two agents on one node apart: one for the socket, and one beside it for the right to
// publish. An agent that only watches may so stand beside the one that publishes, on a socket of its own.
class NodeLocks {
 public:
  // Makes the socket's lock file and its folder, and takes nothing yet.
  explicit NodeLocks(const Path& socket);

  // Each returns whether the lock is now held, and may be repeated.
  bool TryTakeSocket() { return socket_.TryTake(); }
  bool TryTakePublishing();
  void ReleasePublishing() { publishing_.reset(); }
  // Makes anew each lock whose file has been removed. It must then be taken again.
  void ReopenRemoved();

  const Path& folder() const { return folder_; }

 private:
  Path folder_;
  io::FileLock socket_;
  std::optional<io::FileLock> publishing_;
};

}  // namespace agent
