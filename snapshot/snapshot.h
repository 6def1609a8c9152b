#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kube/kubelet/config.h"
#include "kube/kubelet/features.h"
#include "kube/kubelet/katalyst_allocations.h"
#include "kube/kubelet/state.h"
#include "kube/objects/node.h"
#include "kube/objects/pod.h"
#include "kube/objects/resource_slice.h"
#include "snapshot/source.h"
#include "topology/machine.h"

namespace snapshot {

enum class KubeletPresence : uint8_t {
  kAbsent,   // There is no trace of one.
  kIgnored,  // The settings say not to look for one.
  kPresent,  // There is one, whether or not it could be read.
};

// What the node's CustomNodeResource adds to the scheduling of a pod, other writers' entries included.
struct CnrFacts {
  struct TaintId {
    std::string key;
    std::string qos_level;  // Of the pods that it repels. Empty for all.
    std::string effect;

    auto operator<=>(const TaintId&) const = default;
  };

  std::map<TaintId, std::string> taints;  // To the value.
  kube::ResourceList reclaimed;           // Allocatable.

  bool operator==(const CnrFacts&) const = default;
};

// All that is known about one node at one time, whether it was observed, read from a file or imagined. Once shared it
// never changes, so any thread may read it. Where a source is failing, its last good value stands.
struct Snapshot {
  std::string node_name;
  std::string boot_id;  // Of the machine that it was taken on. It is not saved.
  WallTime taken;
  uint64_t revision = 0;                             // Snapshots of one revision differ only in their pods and times.
  std::shared_ptr<const topology::Machine> machine;  // Never null.

  std::optional<kube::Node> node;
  kube::Pods pods;
  // Those with a device in the node's ResourceSlices, sorted. Nothing while the slices are unknown.
  std::optional<std::vector<std::string>> dra_drivers;
  std::shared_ptr<const kube::DraDevices> dra_devices;  // Null while unknown. They are not saved.
  Problem dra_problem;                                  // Why the slices cannot be read. The agent does without them.

  KubeletPresence kubelet_presence = KubeletPresence::kAbsent;
  // What was read from a kubelet that is present. Each is missing until it has been read.
  std::shared_ptr<const kube::KubeletState> kubelet;
  std::optional<kube::KubeletConfig> kubelet_config;
  Problem configz_problem;

  // Of Katalyst's own allocator. These are not saved, since without CPU ids they cannot decide an admission.
  bool has_katalyst_allocator = false;
  kube::KatalystAllocations katalyst;
  Problem katalyst_problem;

  std::vector<SourceHealth> sources;  // Only those that this node has.

  // No source gives the rest. It is filled in for the estimator.
  std::optional<CnrFacts> cnr;           // Nothing if the CNR has not been read.
  bool holders_may_lag = false;          // They come from a CNR, so a pod that runs may not be among them yet.
  bool imagined = false;                 // The node does not exist, so its data has no age.
  std::vector<std::string> assumptions;  // What was taken for granted in making this, for people.

  bool HasKubelet() const { return kubelet_presence == KubeletPresence::kPresent; }
};

// Null if the node has no such source.
const Health* HealthOf(const Snapshot& snapshot, Source source);

// The first source that has never given its part, with the reason. Empty once all have.
Problem WhyIncomplete(const Snapshot& snapshot);

// Of its kubelet, whose configuration it must have.
kube::KubeletFeatures FeaturesOf(const Snapshot& snapshot);

// When the source that was read longest ago was read. Nothing for an imagined node.
std::optional<WallTime> ReadAt(const Snapshot& snapshot);

// Names the running pods that ask for numa_binding and hold no CPU of the kubelet's. Katalyst's own allocator may
// have pinned them, and a stock kubelet cannot see that. Empty if there are none.
std::string PinnedElsewhere(const Snapshot& snapshot);
// The same for those of which that allocator has said nothing either, with the reason if it could not be asked.
std::string PinnedUnseen(const Snapshot& snapshot);

}  // namespace snapshot
