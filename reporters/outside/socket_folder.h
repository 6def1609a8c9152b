#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "base/error.h"
#include "base/files.h"
#include "io/folder_watch.h"
#include "io/pacing.h"

namespace reporters {

// Tells a socket from an earlier one at the same path. The inode alone may be used again.
struct SocketIdentity {
  uint64_t inode = 0;
  int64_t made_seconds = 0;
  int64_t made_nanoseconds = 0;

  bool operator==(const SocketIdentity&) const = default;
};

struct SocketListing {
  std::map<Path, SocketIdentity> sockets;
  Problem problem;  // Why there may be more.
};

// Follows the sockets in a folder, which need not exist, and in the folders below it.
class SocketFolder {
 public:
  // `folder` is absolute. `on_listing` is called soon, and again whenever something may have changed.
  SocketFolder(io::Loop& loop, Path folder, std::function<void(const SocketListing&)> on_listing);

 private:
  void ScanSoon();
  void Scan();

  io::Loop& loop_;
  Path folder_;
  std::function<void(const SocketListing&)> on_listing_;
  io::FolderWatch watch_;
  std::vector<Path> watched_;
  io::RateLimit scans_{4, Duration(250)};
  bool scan_due_ = false;  // For a change. Otherwise a timer that is set polls.
  io::Pending timer_;
};

}  // namespace reporters
