#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/loop.h"
#include "reporters/contribution.h"
#include "reporters/outside/plugin_cache.h"

namespace reporters {

// What each plugin said last, by its name, in memory and in the cache. A plugin's first failure starts its grace
// period, and good content ends it. If it runs out, the content is withdrawn, and the plugin stays named as failing for
// as long as it has a socket.
class PluginContents {
 public:
  // Starts with what the cache holds. `on_change` is called when Contributions() has changed.
  PluginContents(io::Loop& loop, Path cache, std::chrono::seconds grace, std::function<void()> on_change);

  // In order of name.
  std::vector<Contribution> Contributions() const;

  // The plugin has a socket. The four below are only for one that has.
  void OnRegistered(const std::string& name);
  // Content that cannot be taken is a failure.
  void OnContent(const std::string& name, std::string_view message);
  // It is still there, and has nothing new to say.
  void OnAlive(const std::string& name);
  void OnFailure(const std::string& name, const Problem& problem);
  void OnLastSocketGone(const std::string& name);

 private:
  struct Plugin {
    Contribution contribution;
    bool has_socket = false;
    std::optional<size_t> message_hash;  // Of the content that is kept.
    io::Pending withdrawal;
  };

  void Restore(const PluginCache::Entry& entry);
  void FailThoseWithoutSocket();
  // Fails, changing nothing, on content that is bad or too large.
  void TakeContent(const std::string& name, std::string_view message);
  WallTime DeadlineWhileAlive() const;
  void Succeeded(Plugin& plugin, bool content_changed);
  void WithdrawAfter(Duration delay, const std::string& name);

  io::Loop& loop_;
  PluginCache cache_;
  std::chrono::seconds grace_;
  std::function<void()> on_change_;
  std::map<std::string, Plugin> plugins_;
  io::Pending registration_deadline_;
};

}  // namespace reporters
