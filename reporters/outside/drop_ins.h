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
  std::optional<kube::WallTime> expires;
  std::optional<std::chrono::seconds> lifetime;  // From when the file was last written.
  std::string node_name;                         // Empty: any.
  kube::Selector nodes;
};

// The contribution has no name yet. A failure names the field.
DropIn ParseDropIn(std::string_view text);

// Follows the YAML and JSON files of one folder, which need not exist. A file that turns bad keeps its last content.
class DropIns {
 public:
  DropIns(kube::Loop& loop, const Path& folder, std::function<void()> on_change);

  // In order of name.
  std::vector<Contribution> Contributions(const kube::Snapshot& snapshot) const;

 private:
  struct File {
    DropIn content;
    std::string error;
    size_t hash = 0;
    kube::WallTime written;
    kube::RateLimit events{200, kube::Duration(50)};
    kube::Instant quiet_until;

    std::optional<kube::WallTime> Expiry() const;
  };

  void OnEvent(std::string_view name);
  // Each returns whether anything has changed.
  bool Scan();
  bool Read(const Path& path, File& file) const;

  kube::Loop& loop_;
  Path folder_;
  std::function<void()> on_change_;
  kube::FolderWatch watch_;
  std::map<std::string, File, std::less<>> files_;
  std::string folder_error_;
  size_t expired_ = 0;
  kube::RateLimit scans_{4, kube::Duration(100)};
  bool scan_due_ = false;
  kube::Pending timer_;
};

}  // namespace reporters
