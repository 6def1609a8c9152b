#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "io/folder_watch.h"
#include "io/pacing.h"
#include "reporters/contribution.h"
#include "reporters/outside/drop_in.h"
#include "snapshot/snapshot.h"

namespace reporters {

// Follows the YAML and JSON files of one folder, which need not exist. A file that turns bad keeps its last content.
class DropIns {
 public:
  DropIns(io::Loop& loop, const Path& folder, std::function<void()> on_change);

  // In order of name.
  std::vector<Contribution> Contributions(const snapshot::Snapshot& snapshot) const;

 private:
  struct File {
    DropIn content;   // The last good one.
    size_t hash = 0;  // Of the text that gave it.
    WallTime written;
    Problem problem;
    io::RateLimit events{200, Duration(50)};
    Instant ignored_until;  // After too many events.

    WallTime Expiry() const { return ExpiryOf(content, written); }
  };

  static Contribution ContributionOf(const std::string& name, const File& file, const snapshot::Snapshot& snapshot);

  void OnEvent(std::string_view name);
  void ScanAfter(Duration delay);
  void PlanNextScan(WallTime now, bool watching);
  // Each returns whether anything has changed.
  bool Scan();
  bool UpdateNames();
  bool Refresh(const Path& path, File& file) const;
  // Fails, leaving the file as it was, if it cannot be taken.
  bool Read(const Path& path, File& file) const;

  io::Loop& loop_;
  Path folder_;
  std::function<void()> on_change_;
  io::FolderWatch watch_;
  std::map<std::string, File, std::less<>> files_;
  Problem folder_problem_;
  std::ptrdiff_t expired_files_ = 0;
  io::RateLimit scans_{4, Duration(100)};
  bool scan_due_ = false;  // For an event, which further ones need not hasten.
  io::Pending timer_;
};

}  // namespace reporters
