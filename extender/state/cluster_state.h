#pragma once

#include <functional>
#include <map>
#include <memory>
#include <memory_resource>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "extender/judge/disruption_budgets.h"
#include "extender/judge/messages.h"
#include "extender/state/tracked_node.h"
#include "fleet/listed_cluster.h"

namespace extender {

// Every node, pod and budget, as the watches show them, with the pods that we have bound since. It is all that the
// extender knows, and a list of each kind rebuilds it. One thread uses it.
class ClusterState {
 public:
  enum class Kind : uint8_t { kNode, kCnr, kPod, kBudget };

  // `on_change` hears of each node on which a ruling may have changed.
  ClusterState(Leniency leniency, std::function<void(const TrackedNode&)> on_change)
      : shared_{.leniency = leniency}, on_change_(std::move(on_change)) {}

  // These fail only on an object that has no name or UID.
  void Apply(Kind kind, JsonView object, bool deleted, Instant now);
  // A list replaces all that was known of its kind.
  void BeginList(Kind kind);
  void AddListed(Kind kind, JsonView object, Instant now);
  void EndList(Kind kind, Instant now);

  // Takes the scheduler's copy of a pod, which may be ahead of the watch.
  void NoteUnbound(const UnboundPod& pod, Instant now);
  // Null if there is none. What they point to is good until the next change.
  const UnboundPod* FindUnbound(const std::string& uid) const;
  const TrackedNode* NodeOfPod(const std::string& uid) const;
  TrackedNode* FindNode(const std::string& name);
  // One of which nothing is known has no state, and is dropped again by Age.
  TrackedNode& NodeNamed(const std::string& name);

  // Whether a bind of it is under way, or has happened and the watch has yet to show it.
  bool IsInFlight(const std::string& uid);
  // The pod must be an unbound one that can be read, and not in flight.
  void Assume(const std::string& uid, TrackedNode& node, Instant now);
  void Forget(const std::string& uid);

  // Applies what time alone changes. Call it every second or so.
  void Age(Instant now, bool watches_are_current);
  void ForEachNode(const std::function<void(TrackedNode&)>& visit);
  void ForEachUnbound(const std::function<void(const UnboundPod&)>& visit) const;

  const DisruptionBudgets& budgets() const { return budgets_; }
  const Leniency& leniency() const { return shared_.leniency; }

 private:
  struct Unbound {
    UnboundPod pod;
    std::optional<Instant> unconfirmed_since;  // Set while only the scheduler has shown it.
    std::string assumed_on;
  };

  void ApplyToNode(Kind kind, const std::string& name, JsonView object);
  void ApplyPod(JsonView object, bool deleted, bool listed, Instant now);
  void ApplyBoundPod(const std::string& uid, TrackedNode& node, JsonView object, bool listed);
  void SetUnbound(UnboundPod pod, std::optional<Instant> unconfirmed_since);
  void RemoveUnbound(const std::string& uid);
  void RemovePod(const std::string& uid, bool has_ended, Instant now);

  SharedByNodes shared_;
  std::function<void(const TrackedNode&)> on_change_;
  // A filter looks up thousands of names, so the entries lie together and not among the pods.
  std::pmr::unsynchronized_pool_resource node_entries_;
  std::pmr::unordered_map<std::string, std::unique_ptr<TrackedNode>> nodes_{&node_entries_};
  std::vector<size_t> spare_numbers_;
  std::unordered_map<std::string, TrackedNode*> bound_;  // By UID.
  std::unordered_map<std::string, Unbound> unbound_;     // Likewise.
  DisruptionBudgets budgets_;
  uint64_t last_arrival_ = 0;
  // Of the lists that are under way: the names or UIDs so far, and the pods whose order the whole list must tell.
  std::map<Kind, std::unordered_set<std::string>> listed_;
  std::map<std::string, std::vector<fleet::BoundPod>> newly_listed_;  // By node.
};

}  // namespace extender
