#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "extender/judge/pod_shape.h"
#include "extender/judge/ruling.h"

namespace extender {

// What the nodes have in common.
struct SharedByNodes {
  Leniency leniency;
  cnr::AdmissionDecoder decoder;
  fleet::LayoutPool layouts;
  std::map<std::string, size_t> terms;  // Each NodeView::terms that has been seen, and its number.
};

// One node, as the watches and our own binds have left it. Its view is made anew from those when it is next needed, so
// nothing is ever subtracted from a state. Each change returns whether it was any.
class TrackedNode {
 public:
  // A pod whose bind no watch has shown by then was not bound. The API server gives up on a request after a minute.
  static constexpr Duration kLongestFlight = std::chrono::seconds(65);
  // A pod that is deleted by force may still reach the kubelet, and hold what it gets for a moment.
  static constexpr Duration kLifeAfterDeletion = std::chrono::seconds(2);
  // A running pod that the CNR lacks for so long, or an ended one that it keeps, shows that the agent is dead. A killed
  // one cannot say so.
  static constexpr Duration kLongestLag = std::chrono::seconds(15);

  TrackedNode(std::string name, size_t number, SharedByNodes& shared)
      : parts_{.name = std::move(name)}, number_(number), shared_(shared) {}

  const std::string& name() const { return parts_.name; }
  // Small, and no other tracked node's.
  size_t number() const { return number_; }
  bool exists() const { return parts_.node != fleet::PublishedNode(); }
  // Nothing is known of it any more.
  bool empty() const;
  size_t in_flight() const { return in_flight_.size(); }

  bool SetNode(fleet::PublishedNode node);
  bool SetCnr(std::optional<fleet::PublishedCnr> cnr);
  // Null if the watch has not shown it here.
  const kube::Pod* FindPod(const std::string& uid) const;
  bool SetPod(std::shared_ptr<const kube::Pod> pod);
  void SetUnreadablePod(const std::string& uid, Problem problem);
  // `has_ended` if the kubelet is known to be done with it.
  void RemovePod(const std::string& uid, bool has_ended, Instant now);
  // It counts as bound, after all that are, until the watch shows it or it is forgotten.
  void Assume(const kube::Pod& pod, Instant now);
  bool Forget(const std::string& uid);
  bool HasInFlight(const std::string& uid) const;
  // `pod` is null to take the nomination back.
  void Nominate(const std::string& uid, const kube::Pod* pod);
  // Those for which that pod must leave room. They are good until the next change.
  std::vector<const kube::Pod*> NomineesBefore(const std::string& uid, int64_t priority) const;

  // Applies what time alone changes.
  bool Age(Instant now, bool watches_are_current);

  const NodeView& View(Instant now);
  // For a pod of that shape. `uid` is its own, since a pod keeps no room from itself. It is good until the next call.
  const Ruling& Rule(PodShape& shape, const std::string& uid, Instant now);

 private:
  struct Passing {
    std::shared_ptr<const kube::Pod> pod;
    Instant until;
  };

  void Invalidate();
  void MakeView(Instant now);
  void NoteLag(Instant now);
  bool IsLagging(Instant now) const;

  fleet::NodeParts parts_;  // Its pods are those that the watch has shown.
  size_t number_;
  SharedByNodes& shared_;
  std::map<std::string, Problem> unreadable_;  // By the pod's UID.
  std::vector<Passing> in_flight_;
  std::vector<Passing> deleted_;
  std::map<std::string, std::shared_ptr<const kube::Pod>> nominees_;  // By UID.
  uint64_t binds_ = 0;
  // A simulated pod has gone, so the replay of the others lacks what it took meanwhile.
  bool replay_has_gap_ = false;
  std::map<std::string, Instant> unlisted_since_;  // By UID, of the running pods that the CNR lacks.
  std::optional<Instant> unreleased_since_;        // Since a pod has ended that the CNR still has.

  std::optional<NodeView> view_;
  size_t terms_ = 0;
  // Apart, so that a search among the shapes reads little memory.
  static constexpr size_t kRulingsKept = 16;
  std::array<uint64_t, kRulingsKept> ruled_shapes_{};
  std::array<Ruling, kRulingsKept> rulings_;
  size_t next_slot_ = 0;
  Ruling beside_nominees_;
};

}  // namespace extender
