#pragma once

#include <span>
#include <vector>

#include "estimator/admission/hints.h"

namespace estimator {

// The kubelet intersects every combination of one hint from each resource (iterateAllProviderTopologyHints and
// mergePermutation in pkg/kubelet/cm/topologymanager/policy.go). This asks the reverse: does any combination give a
// certain mask? It starts each resource at its widest masks, and has them drop the nodes that they should not share.
class HintIntersection {
 public:
  // Both must outlive this.
  HintIntersection(std::span<const Hints> hints, Effort& effort)
      : hints_(hints), effort_(effort), chosen_(hints.size()) {}

  // Whether one accepted mask from each resource can have just `target` in common. If the effort is exhausted, a no may
  // be wrong.
  bool CanBe(Mask target);

 private:
  // Each of these returns whether the target can be reached that way.
  bool ChooseFrom(size_t resource);
  bool Choose(size_t resource, Mask mask);
  bool OneCanDropSurplus();
  bool AllMayDropSurplus();
  bool DropSurplus();
  bool DropAndGoOn(size_t resource, size_t node);

  // The nodes that all chosen masks have, and the target has not.
  Mask Surplus() const;
  // An exact mask cannot lose a node.
  bool CanShrink(size_t resource) const { return Within(chosen_[resource], hints_[resource].open); }
  bool CanDrop(size_t resource, Mask nodes) const;

  std::span<const Hints> hints_;
  Effort& effort_;
  std::vector<Mask> chosen_;  // By resource.
  Mask target_ = 0;
};

}  // namespace estimator
