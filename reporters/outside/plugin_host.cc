#include "reporters/outside/plugin_host.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace reporters {

PluginHost::PluginHost(io::Loop& loop, io::Transport& transport, const PluginSettings& settings,
                       std::function<void()> on_change)
    : loop_(loop),
      transport_(transport),
      folder_(absolute(settings.folder)),
      on_change_(std::move(on_change)),
      contents_(loop, settings.cache, settings.grace, on_change_),
      socket_folder_(loop, folder_, [this](const SocketListing& listing) { OnListing(listing); }) {}

std::vector<Contribution> PluginHost::Contributions() const {
  std::vector<Contribution> all = contents_.Contributions();
  for (const auto& [path, socket] : sockets_) {
    if (socket.problem.empty()) continue;
    const std::string name = "plugin:" + Printable(path.lexically_relative(folder_).string());
    all.push_back(Failing(name, Origin::kPlugin, socket.problem));
  }
  if (!folder_problem_.empty()) all.push_back(Failing("plugins", Origin::kBuiltIn, folder_problem_));
  return all;
}

void PluginHost::OnListing(const SocketListing& listing) {
  const auto is_gone = [&](const auto& entry) {
    const auto listed = listing.sockets.find(entry.first);
    return listed == listing.sockets.end() || listed->second != entry.second.identity;
  };
  std::vector<std::string> without_active_socket;
  for (const auto& entry : sockets_) {
    if (entry.second.active && is_gone(entry)) without_active_socket.push_back(entry.second.name);
  }
  const size_t removed = std::erase_if(sockets_, is_gone);
  for (const std::string& name : without_active_socket) ActivateNewest(name);

  for (const auto& [path, identity] : listing.sockets) {
    if (!sockets_.contains(path)) Connect(path, identity);
  }
  const bool changed = removed > 0 || listing.problem != folder_problem_;
  folder_problem_ = listing.problem;
  if (changed) on_change_();
}

void PluginHost::Connect(const Path& path, const SocketIdentity& identity) {
  Socket& socket = sockets_[path];
  socket.identity = identity;
  PluginLink::Handlers handlers{
      .on_registered = [this, &socket](const std::string& name) { OnRegistered(socket, name); },
      .on_content = [this, &socket](std::string_view message) { OnContent(socket, message); },
      .on_alive = [this, &socket] { OnAlive(socket); },
      .on_failure = [this, &socket](const Problem& problem) { OnFailure(socket, problem); }};
  socket.link = std::make_unique<PluginLink>(loop_, transport_, path, std::move(handlers));
}

// As in registerEndpoint of katalyst-core's pkg/agent/resourcemanager/fetcher/manager.go, the newer socket takes over
// and inherits the content. Katalyst never returns to the older.
void PluginHost::OnRegistered(Socket& socket, const std::string& name) {
  // One that only registers again has yet to show that it works, and must not push aside one that stands in for it.
  if (socket.name == name) return;
  const std::string former_name = std::exchange(socket.name, name);
  if (socket.active) ActivateNewest(former_name);
  socket.serial = ++last_serial_;
  contents_.OnRegistered(name);
  Activate(socket);
  if (socket.problem.empty()) return;
  socket.problem = {};
  on_change_();
}

void PluginHost::OnContent(Socket& socket, std::string_view message) {
  Activate(socket);
  contents_.OnContent(socket.name, message);
}

void PluginHost::OnAlive(const Socket& socket) {
  if (socket.active) contents_.OnAlive(socket.name);
}

void PluginHost::OnFailure(Socket& socket, const Problem& problem) {
  if (socket.active) {
    for (Socket* other : SocketsNamed(socket.name)) {
      if (other->link->state() == PluginLink::State::kStandingBy) other->link->Restart();
    }
    contents_.OnFailure(socket.name, problem);
  } else if (socket.name.empty() && socket.problem != problem) {
    socket.problem = problem;
    on_change_();
  }
}

void PluginHost::Activate(Socket& socket) {
  for (Socket* other : SocketsNamed(socket.name)) {
    other->active = other == &socket;
    if (other->serial < socket.serial) other->link->StandBy();
  }
}

void PluginHost::ActivateNewest(const std::string& name) {
  const std::vector<Socket*> rest = SocketsNamed(name);
  if (rest.empty()) {
    contents_.OnLastSocketGone(name);
    return;
  }
  Socket& newest = **std::ranges::max_element(rest, {}, &Socket::serial);
  Activate(newest);
  newest.link->Restart();
}

std::vector<PluginHost::Socket*> PluginHost::SocketsNamed(const std::string& name) {
  std::vector<Socket*> named;
  for (auto& [path, socket] : sockets_) {
    if (socket.name == name) named.push_back(&socket);
  }
  return named;
}

}  // namespace reporters
