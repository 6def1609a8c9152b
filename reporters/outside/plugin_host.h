#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "io/folder_watch.h"
#include "reporters/contribution.h"
#include "reporters/outside/plugin_cache.h"
#include "reporters/outside/plugin_link.h"

namespace reporters {

struct PluginSettings {
  Path folder = "/var/lib/katalyst/plugin-socks";
  std::chrono::seconds grace{300};
  Path cache;

  bool operator==(const PluginSettings&) const = default;
};

// Finds the plugins' sockets, and keeps what each plugin said last until its grace period has ended.
class PluginHost {
 public:
  PluginHost(io::Loop& loop, io::Transport& transport, PluginSettings settings, std::function<void()> on_change);

  // In order of name; then the sockets that could not be registered.
  std::vector<Contribution> Contributions() const;

 private:
  struct Socket {
    std::string identity;  // A new socket at the same path has another.
    std::unique_ptr<PluginLink> link;
    std::string error;  // From before it had a name.
  };
  struct Plugin {
    Contribution contribution;
    Path socket;  // Empty once that has gone.
    std::optional<size_t> hash;
    io::Pending withdrawal;
  };

  void Restore(const PluginCache::Entry& entry);
  void ScanSoon();
  void Scan();
  void Connect(const Path& path, Socket& socket);
  void OnRegistered(const Path& path, const std::string& name);
  void OnContent(const std::string& name, std::optional<std::string_view> message);
  void OnFailure(const std::string& name, const std::string& error);
  void WithdrawAfter(Duration delay, const std::string& name);

  io::Loop& loop_;
  io::Transport& transport_;
  PluginSettings settings_;
  std::function<void()> on_change_;
  PluginCache cache_;
  io::FolderWatch watch_;
  std::map<std::string, Plugin> plugins_;
  std::map<Path, Socket> sockets_;
  std::vector<Path> folders_;
  std::string folder_error_;
  io::RateLimit scans_{4, Duration(250)};
  bool scan_due_ = false;
  io::Pending timer_;
  io::Pending roll_call_;
};

}  // namespace reporters
