#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/folder_watch.h"
#include "io/pacing.h"
#include "reporters/contribution.h"
#include "snapshot/snapshot.h"

namespace reporters {

// One file of the folder.
struct DropIn {
  Contribution contribution;
  std::optional<WallTime> expires;
  std::optional<std::chrono::seconds> lifetime;  // From when the file was last written.
  std::string node_name;                         // Empty: any.
  kube::Selector nodes;
};

// The contribution has no name yet. A failure names the field.
DropIn ParseDropIn(std::string_view text);

// Follows the YAML and JSON files of one folder, which need not exist. A file that turns bad keeps its last content.
class DropIns {
 public:
  DropIns(io::Loop& loop, const Path& folder, std::function<void()> on_change);

  // In order of name.
  std::vector<Contribution> Contributions(const snapshot::Snapshot& snapshot) const;

 private:
  struct File {
    DropIn content;
    std::string error;
    size_t hash = 0;
    WallTime written;
    io::RateLimit events{200, Duration(50)};
    Instant quiet_until;

    std::optional<WallTime> Expiry() const;
  };

  void OnEvent(std::string_view name);
  // Each returns whether anything has changed.
  bool Scan();
  bool Read(const Path& path, File& file) const;

  io::Loop& loop_;
  Path folder_;
  std::function<void()> on_change_;
  io::FolderWatch watch_;
  std::map<std::string, File, std::less<>> files_;
  std::string folder_error_;
  size_t expired_ = 0;
  io::RateLimit scans_{4, Duration(100)};
  bool scan_due_ = false;
  io::Pending timer_;
};

}  // namespace reporters
