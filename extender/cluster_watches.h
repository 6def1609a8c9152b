#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "extender/state/cluster_state.h"
#include "kube/client/watch.h"

namespace extender {

// Follows all Nodes, CNRs, pods and PodDisruptionBudgets, and keeps the state true.
class ClusterWatches {
 public:
  ClusterWatches(io::Loop& loop, kube::ApiClient& client, ClusterState& state, const std::function<void()>& on_health);

  // Each kind has been listed at some time.
  bool HaveListed() const;
  // Each kind's events arrive.
  bool AreCurrent() const;
  std::vector<Problem> Problems() const;

 private:
  static constexpr size_t kKinds = 4;

  std::array<bool, kKinds> listed_{};
  std::array<std::optional<kube::Watch>, kKinds> watches_;
};

}  // namespace extender
