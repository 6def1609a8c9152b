#include "extender/cluster_watches.h"

#include <algorithm>
#include <utility>

#include "cnr/report_json.h"

namespace extender {

ClusterWatches::ClusterWatches(io::Loop& loop, kube::ApiClient& client, ClusterState& state,
                               const std::function<void()>& on_health) {
  using Kind = ClusterState::Kind;
  // No pod is filtered out: one that has ended would then look like one that was deleted by force.
  for (const auto& watched : {std::pair(Kind::kNode, kube::kNodes),
                              {Kind::kCnr, cnr::kResource},
                              {Kind::kPod, kube::kPods},
                              {Kind::kBudget, kube::kBudgets}}) {
    const Kind kind = watched.first;
    const auto position = static_cast<size_t>(kind);
    kube::Watch::Handlers handlers{.on_health = on_health};
    handlers.read_event = [&loop, &state, kind](JsonView object, bool deleted) {
      state.Apply(kind, object, deleted, loop.Now());
      return kube::Watch::Reaction();
    };
    handlers.begin_list = [&state, kind] { state.BeginList(kind); };
    handlers.read_item = [&loop, &state, kind](JsonView object) { state.AddListed(kind, object, loop.Now()); };
    handlers.end_list = [this, &loop, &state, kind, position] {
      state.EndList(kind, loop.Now());
      listed_.at(position) = true;
    };
    if (kind == Kind::kCnr) handlers.page_size = 100;  // With outside content, one may have over a megabyte.
    watches_.at(position).emplace(loop, client, watched.second, "", std::move(handlers));
  }
}

bool ClusterWatches::HaveListed() const { return std::ranges::all_of(listed_, std::identity()); }

bool ClusterWatches::AreCurrent() const {
  return std::ranges::all_of(watches_,
                             [](const auto& watch) { return watch->state() == kube::Watch::State::kStreaming; });
}

std::vector<Problem> ClusterWatches::Problems() const {
  std::vector<Problem> problems;
  for (const auto& watch : watches_) {
    if (!watch->health().error.empty()) problems.push_back(watch->health().error);
  }
  return problems;
}

}  // namespace extender
