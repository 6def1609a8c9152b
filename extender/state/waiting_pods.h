#pragma once

#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "extender/state/cluster_state.h"

namespace extender {

// The pods that the filter has refused on some node, and on which. The scheduler does not watch CNRs, so by itself it
// might try such a pod again only after five minutes.
class WaitingPods {
 public:
  // Replaces what was noted of the pod. `refused_on` is by the nodes' numbers, and may be empty.
  void Note(const std::string& uid, std::shared_ptr<PodShape> shape, std::vector<bool> refused_on);
  // The UIDs of those that the node has refused and would now admit: the highest priorities first, and no more than
  // would fit together. They no longer count as refused there.
  std::vector<std::string> TakeAdmitted(TrackedNode& node, ClusterState& state, Instant now);
  // The pod was taken, and could not be woken.
  void PutBack(const std::string& uid, const TrackedNode& node);
  // It is not known where the pod was refused, so it is to be woken whatever the nodes do.
  void Defer(const std::string& uid) { deferred_.insert(uid); }
  // The UIDs of up to `most` of those that are still unbound.
  std::vector<std::string> TakeDeferred(size_t most, const ClusterState& state);
  // Drops those that have been bound or deleted.
  void Prune(const ClusterState& state);

  size_t size() const { return pods_.size(); }

 private:
  struct Waiting {
    std::shared_ptr<PodShape> shape;
    std::vector<bool> refused_on;
    uint64_t turn = 0;  // The lower, the longer it has waited.
  };

  std::unordered_map<std::string, Waiting> pods_;
  std::set<std::string> deferred_;
  uint64_t last_turn_ = 0;
};

}  // namespace extender
