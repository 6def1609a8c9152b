#include "reporters/outside/plugin_contents.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "reporters/outside/allowance.h"
#include "reporters/outside/plugin_link.h"
#include "reporters/outside/plugin_messages.h"

namespace reporters {
namespace {

// A plugin that lives registers again within a moment, so a restart of the agent does not call it failing at once.
constexpr Duration kTimeToRegister = std::chrono::seconds(2);

WallTime WallNow() { return std::chrono::system_clock::now(); }

size_t HashOf(std::string_view message) { return std::hash<std::string_view>()(message); }

}  // namespace

PluginContents::PluginContents(io::Loop& loop, Path cache, std::chrono::seconds grace, std::function<void()> on_change)
    : loop_(loop), cache_(std::move(cache)), grace_(grace), on_change_(std::move(on_change)) {
  for (const PluginCache::Entry& entry : cache_.Load()) Restore(entry);
  if (!plugins_.empty()) registration_deadline_ = loop_.After(kTimeToRegister, [this] { FailThoseWithoutSocket(); });
}

std::vector<Contribution> PluginContents::Contributions() const {
  std::vector<Contribution> all;
  for (const auto& [name, plugin] : plugins_) {
    if (plugin.contribution.health.Tried()) all.push_back(plugin.contribution);
  }
  return all;
}

void PluginContents::OnRegistered(const std::string& name) {
  Plugin& plugin = plugins_[name];
  plugin.contribution.name = "plugin:" + name;
  plugin.contribution.origin = Origin::kPlugin;
  plugin.has_socket = true;
  // Content is saved only by content. With none, the timer would only have forgotten the name.
  if (!plugin.contribution.report) plugin.withdrawal.reset();
}

void PluginContents::OnContent(const std::string& name, std::string_view message) {
  Plugin& plugin = plugins_.at(name);
  const size_t hash = HashOf(message);
  if (plugin.message_hash == hash) {
    cache_.SetDeadline(name, DeadlineWhileAlive());
    Succeeded(plugin, /*content_changed=*/false);
    return;
  }
  try {
    TakeContent(name, message);
  } catch (const std::runtime_error& error) {
    OnFailure(name, ProblemOf(error));
    return;
  }
  plugin.message_hash = hash;
  cache_.Store(name, message, DeadlineWhileAlive());
  Succeeded(plugin, /*content_changed=*/true);
}

void PluginContents::OnAlive(const std::string& name) {
  Plugin& plugin = plugins_.at(name);
  if (!plugin.contribution.health.Good()) return;  // Only content ends a failure.
  cache_.SetDeadline(name, DeadlineWhileAlive());
  Succeeded(plugin, /*content_changed=*/false);
}

void PluginContents::OnFailure(const std::string& name, const Problem& problem) {
  Plugin& plugin = plugins_.at(name);
  if (plugin.contribution.report && !plugin.withdrawal) {
    cache_.SetDeadline(name, WallNow() + grace_);
    WithdrawAfter(grace_, name);
  }
  if (plugin.contribution.health.Failed(problem)) on_change_();
}

void PluginContents::OnLastSocketGone(const std::string& name) {
  Plugin& plugin = plugins_.at(name);
  plugin.has_socket = false;
  if (!plugin.contribution.report) WithdrawAfter(Duration::zero(), name);
  OnFailure(name, {"its socket has gone"});
}

void PluginContents::Restore(const PluginCache::Entry& entry) {
  const WallTime now = WallNow();
  if (entry.deadline <= now) {
    cache_.Remove(entry.name);
    return;
  }
  Contribution contribution{.name = "plugin:" + entry.name, .origin = Origin::kPlugin};
  contribution.health.Succeeded(std::min(now, entry.deadline - grace_));
  try {
    SetOutsideContent(ParsePluginContent(entry.message), contribution);
  } catch (const std::runtime_error&) {
    cache_.Remove(entry.name);
    return;
  }
  Plugin& plugin = plugins_[entry.name];
  plugin.contribution = std::move(contribution);
  plugin.message_hash = HashOf(entry.message);
  // The grace period may have been shortened since, or the clock set back.
  const WallTime deadline = std::min(entry.deadline, DeadlineWhileAlive());
  WithdrawAfter(std::chrono::ceil<Duration>(deadline - now), entry.name);
}

void PluginContents::FailThoseWithoutSocket() {
  for (const auto& [name, plugin] : plugins_) {
    if (!plugin.has_socket) OnLastSocketGone(name);
  }
}

void PluginContents::TakeContent(const std::string& name, std::string_view message) {
  Contribution next = plugins_.at(name).contribution;
  SetOutsideContent(ParsePluginContent(message), next);
  size_t of_others = 0;
  for (const auto& [other_name, other] : plugins_) {
    if (other_name != name) of_others += KeptBytes(other.contribution);
  }
  RequireRoom(KeptBytes(next), of_others);
  plugins_.at(name).contribution = std::move(next);
}

// The cached deadline is moved on at each poll, so it must reach past the next.
WallTime PluginContents::DeadlineWhileAlive() const { return WallNow() + grace_ + PluginLink::kPollInterval; }

void PluginContents::Succeeded(Plugin& plugin, bool content_changed) {
  plugin.withdrawal.reset();
  const bool recovered = plugin.contribution.health.Succeeded(WallNow());
  if (recovered || content_changed) on_change_();
}

void PluginContents::WithdrawAfter(Duration delay, const std::string& name) {
  plugins_.at(name).withdrawal = loop_.After(delay, [this, name] {
    cache_.Remove(name);
    Plugin& plugin = plugins_.at(name);
    plugin.contribution.report.reset();
    plugin.message_hash.reset();
    plugin.withdrawal.reset();
    if (!plugin.has_socket) plugins_.erase(name);
    on_change_();
  });
}

}  // namespace reporters
