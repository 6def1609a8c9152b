// Whether a pod that fits also gets what its author will have meant: CPUs of its own, and all on one NUMA node.
#pragma once

#include <string>

#include "estimator/judge/verdict.h"

namespace estimator {

// Each says why not, and is empty if the pod is so.
struct Shortcomings {
  // Pinned: of the containers that keep running, the one that asks for the most CPU has CPUs of its own.
  std::string not_pinned;
  // Aligned: it is pinned, and each such container's CPUs, pinned memory and devices are on one NUMA node. On a
  // machine of one NUMA node, any pod is aligned.
  std::string not_aligned;
  bool is_split = false;   // It is not aligned because something that it holds is on another NUMA node than the rest.
  bool by_chance = false;  // It is split only if the kubelet's random choice of devices falls so.
};

struct Requirements {
  bool pinned = false;
  bool aligned = false;

  bool any() const { return pinned || aligned; }
  // "pinned" or "aligned", for the first that the pod is not. Empty if it meets all.
  std::string FirstUnmetBy(const Shortcomings& shortcomings) const;
};

// `admission` must be of this demand, and have no rejection.
Shortcomings ShortcomingsOf(const NodeModel& model, const Demand& demand, const Admission& admission);

// Whether its manifest looks as if exclusive CPUs were meant: a container's CPU limit is its request, and at least 1.
bool SeemsMeantToBePinned(const kube::Pod& pod);

}  // namespace estimator
