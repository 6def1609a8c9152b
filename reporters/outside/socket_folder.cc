#include "reporters/outside/socket_folder.h"

#include <sys/stat.h>

#include <iterator>
#include <string>
#include <utility>

namespace reporters {
namespace {

constexpr size_t kMaxSockets = 64;
constexpr int kMaxDepth = 3;
constexpr Duration kPollWithoutInotify = std::chrono::seconds(1);

// Mirrors traversePluginDir and handleCreateEvent in pkg/kubelet/pluginmanager/pluginwatcher/plugin_watcher.go, but for
// the limit of depth.
void FindSockets(const Path& folder, int depth, std::vector<Path>& folders, SocketListing& listing) {
  folders.push_back(folder);
  for (const std::string& name : ListFolder(folder)) {
    const Path path = folder / name;
    struct stat facts{};
    if (name.starts_with('.') || stat(path.c_str(), &facts) != 0) continue;
    if (S_ISDIR(facts.st_mode) && depth < kMaxDepth) FindSockets(path, depth + 1, folders, listing);
    if (S_ISSOCK(facts.st_mode)) {
      listing.sockets[path] = {
          .inode = facts.st_ino, .made_seconds = facts.st_mtim.tv_sec, .made_nanoseconds = facts.st_mtim.tv_nsec};
    }
  }
}

}  // namespace

SocketFolder::SocketFolder(io::Loop& loop, Path folder, std::function<void(const SocketListing&)> on_listing)
    : loop_(loop),
      folder_(std::move(folder)),
      on_listing_(std::move(on_listing)),
      watch_(loop, [this](std::string_view /*name*/) { ScanSoon(); }) {
  ScanSoon();
}

void SocketFolder::ScanSoon() {
  if (scan_due_) return;
  scan_due_ = true;
  timer_ = loop_.After(scans_.Wait(loop_.Now()), [this] { Scan(); });
}

void SocketFolder::Scan() {
  scan_due_ = false;
  scans_.Count(loop_.Now());
  // Watching comes before listing, or a socket made in between would be missed.
  const bool watching_top = watch_.Watch({io::NearestFolder(folder_)});
  std::vector<Path> folders;
  SocketListing listing;
  FindSockets(folder_, 0, folders, listing);
  const bool watching_below = watch_.Watch(folders);
  if (folders != watched_) {
    watched_ = std::move(folders);
    ScanSoon();  // A new folder was listed before it was watched.
  } else if (!watching_top || !watching_below) {
    timer_ = loop_.After(kPollWithoutInotify, [this] { Scan(); });
  }

  listing.problem = Problem{WhyUnlistable(folder_)};
  if (listing.sockets.size() > kMaxSockets) {
    listing.problem = {
        fmt::format("{} holds more than the limit of {} sockets; the last are ignored", folder_.string(), kMaxSockets)};
    listing.sockets.erase(std::next(listing.sockets.begin(), kMaxSockets), listing.sockets.end());
  }
  on_listing_(listing);
}

}  // namespace reporters
