#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kube/kubelet/config.h"
#include "kube/kubelet/state.h"
#include "kube/objects/node.h"
#include "kube/objects/pod.h"
#include "snapshot/source.h"
#include "topology/machine.h"

namespace snapshot {

// All that is known about the node at one time. It never changes, so any thread may read it.
// Where a source is failing, its last good value stands.
struct Snapshot {
  std::string node_name;
  std::string boot_id;  // Of the machine that it was taken on. It is not saved.
  WallTime taken;
  uint64_t revision = 0;                             // Snapshots of one revision differ only in their pods and times.
  std::shared_ptr<const topology::Machine> machine;  // Never null.

  std::optional<kube::Node> node;
  kube::Pods pods;

  bool kubelet_ignored = false;  // The settings say not to look for one.
  bool has_kubelet = false;
  // Where there is a kubelet, these are missing only while they are unknown.
  std::shared_ptr<const kube::KubeletState> kubelet;
  std::optional<kube::KubeletConfig> kubelet_config;
  Problem configz_problem;

  std::vector<SourceHealth> sources;  // Only those that this node has.
};

// Null if the node has no such source.
const Health* HealthOf(const Snapshot& snapshot, Source source);

// The first source that has never given its part, with the reason. Empty once all have.
Problem WhyIncomplete(const Snapshot& snapshot);

// Names the running pods that ask for numa_binding and hold no CPU of the kubelet's. Katalyst's own allocator may
// have pinned them, and a stock kubelet cannot see that. Empty if there are none.
std::string PinnedElsewhere(const Snapshot& snapshot);

}  // namespace snapshot
