#include "reporters/live/live.h"

#include <algorithm>
#include <iterator>

namespace reporters {

LiveReporters::LiveReporters(io::Loop& loop, io::Transport& transport, const LiveSettings& settings,
                             std::function<void()> on_change)
    : loop_(loop), on_change_(std::move(on_change)), usage_(loop, settings.usage, [this] { Changed(); }) {
  if (settings.drop_ins) drop_ins_.emplace(loop, settings.reports_dir, [this] { Changed(); });
  if (settings.plugins) plugins_.emplace(loop, transport, settings.plugin, [this] { Changed(); });
}

std::vector<Contribution> LiveReporters::Contributions(const snapshot::Snapshot& snapshot) const {
  std::vector<Contribution> all = usage_.Contributions();
  if (drop_ins_) std::ranges::move(drop_ins_->Contributions(snapshot), std::back_inserter(all));
  if (plugins_) std::ranges::move(plugins_->Contributions(), std::back_inserter(all));
  return all;
}

void LiveReporters::Changed() {
  if (due_) return;
  due_ = loop_.After(changes_.Wait(loop_.Now()), [this] {
    changes_.Count(loop_.Now());
    due_.reset();
    on_change_();
  });
}

}  // namespace reporters
