#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/http/http.h"
#include "reporters/contribution.h"
#include "reporters/outside/plugin_contents.h"
#include "reporters/outside/plugin_link.h"
#include "reporters/outside/socket_folder.h"

namespace reporters {

struct PluginSettings {
  Path folder = "/var/lib/katalyst/plugin-socks";
  std::chrono::seconds grace{300};
  Path cache;

  bool operator==(const PluginSettings&) const = default;
};

// Keeps a PluginLink to each socket of the plugins' folder, and passes what it hears to the PluginContents.
//
// During a rollout several sockets have one name. One of them is the active one, whose failures are the plugin's:
//
//   - A socket becomes active when it first registers, and whenever it brings content. Older ones then stand by.
//   - When the active one fails, those that stand by are greeted again. It is still called too, so it can come back.
//   - When the active one is removed, the newest of the rest becomes active.
class PluginHost {
 public:
  // `on_change` is called when Contributions() may have changed.
  PluginHost(io::Loop& loop, io::Transport& transport, const PluginSettings& settings, std::function<void()> on_change);

  // In order of name; then the sockets that could not be registered.
  std::vector<Contribution> Contributions() const;

 private:
  struct Socket {
    SocketIdentity identity;
    std::unique_ptr<PluginLink> link;
    std::string name;     // Of its plugin. Empty until it has registered.
    uint64_t serial = 0;  // Rises with the order in which sockets took their names.
    bool active = false;
    Problem problem;  // Why it has no name.
  };

  void OnListing(const SocketListing& listing);
  void Connect(const Path& path, const SocketIdentity& identity);
  void OnRegistered(Socket& socket, const std::string& name);
  void OnContent(Socket& socket, std::string_view message);
  void OnAlive(const Socket& socket);
  void OnFailure(Socket& socket, const Problem& problem);

  void Activate(Socket& socket);
  // For a name that has lost its active socket.
  void ActivateNewest(const std::string& name);
  std::vector<Socket*> SocketsNamed(const std::string& name);

  io::Loop& loop_;
  io::Transport& transport_;
  Path folder_;
  std::function<void()> on_change_;
  PluginContents contents_;
  std::map<Path, Socket> sockets_;
  uint64_t last_serial_ = 0;
  Problem folder_problem_;
  SocketFolder socket_folder_;
};

}  // namespace reporters
