#include "reporters/outside/plugin_host.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "reporters/outside/allowance.h"

namespace reporters {
namespace {

constexpr size_t kMaxSockets = 64;
constexpr int kMaxDepth = 3;
// The cached deadline is moved on at each poll, so it must reach past the next.
constexpr std::chrono::seconds kUntilNextPoll(5);

WallTime WallNow() { return std::chrono::system_clock::now(); }

void FindSockets(const Path& folder, int depth, std::vector<Path>& folders, std::map<Path, std::string>& sockets) {
  folders.push_back(folder);
  for (const std::string& name : ListFolder(folder)) {
    struct stat facts{};
    if (name.starts_with('.') || stat((folder / name).c_str(), &facts) != 0) continue;
    if (S_ISDIR(facts.st_mode) && depth < kMaxDepth) FindSockets(folder / name, depth + 1, folders, sockets);
    if (S_ISSOCK(facts.st_mode))
      sockets[folder / name] = fmt::format("{} {} {}", facts.st_ino, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec);
  }
}

}  // namespace

PluginHost::PluginHost(io::Loop& loop, io::Transport& transport, PluginSettings settings,
                       std::function<void()> on_change)
    : loop_(loop),
      transport_(transport),
      settings_(std::move(settings)),
      on_change_(std::move(on_change)),
      cache_(settings_.cache),
      watch_(loop, [this](std::string_view /*name*/) { ScanSoon(); }) {
  settings_.folder = absolute(settings_.folder);
  for (const PluginCache::Entry& entry : cache_.Load()) Restore(entry);
  ScanSoon();
  // A plugin that lives registers again within a moment, so a restart does not call it failing at once.
  if (plugins_.empty()) return;
  roll_call_ = loop_.After(std::chrono::seconds(2), [this] {
    for (const auto& [name, plugin] : plugins_) {
      if (plugin.socket.empty()) OnFailure(name, "its socket has gone");
    }
  });
}

std::vector<Contribution> PluginHost::Contributions() const {
  std::vector<Contribution> all;
  for (const auto& [name, plugin] : plugins_) {
    if (plugin.contribution.health.Tried()) all.push_back(plugin.contribution);
  }
  for (const auto& [path, socket] : sockets_) {
    if (!socket.error.empty())
      all.push_back({.name = "plugin:" + Printable(path.lexically_relative(settings_.folder).string()),
                     .health = {.error = {socket.error}}});
  }
  if (!folder_error_.empty()) all.push_back({.name = "plugins", .health = {.error = {folder_error_}}});
  return all;
}

void PluginHost::Restore(const PluginCache::Entry& entry) {
  const auto left =
      std::min<Duration>(std::chrono::ceil<Duration>(entry.deadline - WallNow()), settings_.grace + kUntilNextPoll);
  Contribution contribution{.name = "plugin:" + entry.name,
                            .health = {.last_success = std::min(WallNow(), entry.deadline - settings_.grace)}};
  try {
    if (left <= Duration::zero()) Fail("its time is up");
    SetOutsideContent(ParsePluginContent(entry.message), contribution);
  } catch (const std::runtime_error&) {
    cache_.Remove(entry.name);
    return;
  }
  plugins_[entry.name] = {.contribution = std::move(contribution),
                          .hash = std::hash<std::string_view>()(entry.message)};
  WithdrawAfter(left, entry.name);
}

void PluginHost::ScanSoon() {
  if (!std::exchange(scan_due_, true)) timer_ = loop_.After(scans_.Wait(loop_.Now()), [this] { Scan(); });
}

void PluginHost::Scan() {
  scan_due_ = false;
  scans_.Count(loop_.Now());
  // Watching comes before listing, or a socket made in between would be missed.
  bool watching = watch_.Watch({io::NearestFolder(settings_.folder)});
  std::vector<Path> folders;
  std::map<Path, std::string> found;
  FindSockets(settings_.folder, 0, folders, found);
  watching = watch_.Watch(folders) && watching;
  if (std::exchange(folders_, folders) != folders) ScanSoon();
  std::string error = WhyUnlistable(settings_.folder);
  if (found.size() > kMaxSockets) {
    error = fmt::format("{} holds more than the limit of {} sockets; the last are ignored", settings_.folder.string(),
                        kMaxSockets);
    found.erase(std::next(found.begin(), kMaxSockets), found.end());
  }
  const auto is_gone = [&](const auto& entry) {
    return !found.contains(entry.first) || found.at(entry.first) != entry.second.identity;
  };
  const bool changed = std::erase_if(sockets_, is_gone) > 0;
  for (auto& [name, plugin] : plugins_) {
    if (plugin.socket.empty() || sockets_.contains(plugin.socket)) continue;
    plugin.socket.clear();
    OnFailure(name, "its socket has gone");
  }
  for (const auto& [path, identity] : found) {
    if (const auto [entry, fresh] = sockets_.try_emplace(path, Socket{identity}); fresh) Connect(path, entry->second);
  }
  if (!watching && !scan_due_) timer_ = loop_.After(std::chrono::seconds(1), [this] { Scan(); });
  if (std::exchange(folder_error_, error) != error || changed) on_change_();
}

void PluginHost::Connect(const Path& path, Socket& socket) {
  socket.link = std::make_unique<PluginLink>(
      loop_, transport_, path,
      PluginLink::Handlers{.on_registered =
                               [this, path, &socket] {
                                 if (!std::exchange(socket.error, "").empty()) on_change_();
                                 OnRegistered(path, socket.link->name());
                               },
                           .on_content = [this, &socket](auto message) { OnContent(socket.link->name(), message); },
                           .on_failure =
                               [this, &socket](const std::string& error) {
                                 if (!socket.link->name().empty()) {
                                   OnFailure(socket.link->name(), error);
                                 } else if (std::exchange(socket.error, error) != error) {
                                   on_change_();
                                 }
                               }});
}

// A name's newest socket takes over, and inherits the content.
void PluginHost::OnRegistered(const Path& path, const std::string& name) {
  Plugin& plugin = plugins_[name];
  plugin.contribution.name = "plugin:" + name;
  if (!plugin.contribution.report) plugin.withdrawal.reset();
  const Path before = std::exchange(plugin.socket, path);
  if (before != path && sockets_.contains(before) && sockets_.at(before).link->name() == name)
    sockets_.at(before).link->Stop();
}

void PluginHost::OnContent(const std::string& name, std::optional<std::string_view> message) {
  Plugin& plugin = plugins_.at(name);
  if (!message && !plugin.contribution.health.Good()) return;
  const WallTime deadline = WallNow() + settings_.grace + kUntilNextPoll;
  const bool differs = message && plugin.hash != std::hash<std::string_view>()(*message);
  if (differs) {
    try {
      Contribution next = plugin.contribution;
      SetOutsideContent(ParsePluginContent(*message), next);
      size_t of_others = 0;
      for (const auto& [its_name, other] : plugins_) of_others += its_name == name ? 0 : KeptBytes(other.contribution);
      RequireRoom(KeptBytes(next), of_others);
      plugin.contribution = std::move(next);
    } catch (const std::runtime_error& error) {
      OnFailure(name, error.what());
      return;
    }
    plugin.hash = std::hash<std::string_view>()(*message);
    cache_.Store(name, *message, deadline);
  } else {
    cache_.SetDeadline(name, deadline);
  }
  plugin.withdrawal.reset();
  if (plugin.contribution.health.Succeeded(std::chrono::system_clock::now()) || differs) on_change_();
}

void PluginHost::OnFailure(const std::string& name, const std::string& error) {
  Plugin& plugin = plugins_.at(name);
  if (!plugin.contribution.report) {
    if (plugin.socket.empty()) WithdrawAfter({}, name);
  } else if (!plugin.withdrawal) {
    cache_.SetDeadline(name, WallNow() + settings_.grace);
    WithdrawAfter(settings_.grace, name);
  }
  if (plugin.contribution.health.Failed({error})) on_change_();
}

// It stays named for as long as its socket is there.
void PluginHost::WithdrawAfter(Duration delay, const std::string& name) {
  plugins_.at(name).withdrawal = loop_.After(delay, [this, name] {
    cache_.Remove(name);
    Plugin& plugin = plugins_.at(name);
    plugin.contribution.report.reset();
    plugin.hash.reset();
    plugin.withdrawal.reset();
    if (plugin.socket.empty()) plugins_.erase(name);
    on_change_();
  });
}

}  // namespace reporters
