// The reporters that have sources of their own: usage samples, drop-in files and plugins.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "reporters/outside/drop_ins.h"
#include "reporters/outside/plugin_host.h"
#include "reporters/usage/monitor.h"

namespace reporters {

struct LiveSettings {
  UsageSettings usage;
  bool drop_ins = true;
  Path reports_dir = "/etc/cnr-agent/reports.d";
  bool plugins = true;
  PluginSettings plugin;

  bool operator==(const LiveSettings&) const = default;
};

class LiveReporters {
 public:
  // `on_change` is called a few times a second at most, so that these never use up the uploader's rate.
  LiveReporters(io::Loop& loop, io::Transport& transport, const LiveSettings& settings,
                std::function<void()> on_change);

  void SetHandler(std::function<void()> on_change) { on_change_ = std::move(on_change); }
  void Follow(std::shared_ptr<const snapshot::Snapshot> snapshot) { usage_.Follow(std::move(snapshot)); }
  // False for the moment in which a report would blank figures that are about to be measured.
  bool ready() const { return usage_.ready(); }

  // In order of precedence.
  std::vector<Contribution> Contributions(const snapshot::Snapshot& snapshot) const;

 private:
  void Changed();

  io::Loop& loop_;
  std::function<void()> on_change_;
  io::RateLimit changes_{4, Duration(250)};
  io::Pending due_;
  UsageMonitor usage_;
  std::optional<DropIns> drop_ins_;
  std::optional<PluginHost> plugins_;
};

}  // namespace reporters
