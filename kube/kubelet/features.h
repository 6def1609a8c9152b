// What differs between kubelets. This is the only place that interprets a version or a feature gate.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/format/fwd.h"

namespace kube {

// The model is of the kubelets 1.x for these x, and those between.
inline constexpr int kOldestModelledMinor = 32;
inline constexpr int kNewestModelledMinor = 37;
// The newest that the model has been run against. Those after it are modelled from their source alone.
inline constexpr int kNewestCheckedMinor = 36;
// What a node or template that states no version is taken for. Stored files rely on it, so it never changes.
inline constexpr int kUnstatedMinor = 34;

// The scheduler and the API server are taken to have the release and the gates of the kubelet.
struct KubeletFeatures {
  enum class Release : uint8_t { kUnstated, kChecked, kFromSourceAlone, kUnmodelled };

  Release release = Release::kUnstated;

  bool pod_level_resources = false;  // A pod's spec.resources counts.
  bool pod_level_managers = false;   // The CPU and memory managers serve such a pod too.
  bool pod_level_resize = false;     // It can be resized, so its status counts too.
  // Any pod-level value has the others filled in, limits too, and an empty spec.resources is as none.
  bool full_pod_level_defaulting = false;
  bool resize_counts_by_pod = false;  // During a resize, the pod's totals are compared, and not each container's.

  // prefer-align-cpus-by-uncorecache works as it has since it became beta. Before, it rounded differently.
  bool beta_cache_alignment = false;
  bool capped_cpu_shares = false;             // distribute-cpus-across-numa asks no node for more than it has.
  bool device_hints_on_own_nodes = false;     // A resource's hints name only NUMA nodes that have such a device.
  bool dra_backs_extended_resources = false;  // A DeviceClass may stand in for a device plugin.

  bool declares_features = false;           // The Node lists them, and the kubelet rejects a pod that needs another.
  std::vector<std::string> known_features;  // Those of kube/objects/node_features.h that this release checks for.
  std::vector<std::string> gated_features;  // Those whose gates are on.
  bool compares_taint_values = false;       // The tolerations Gt and Lt work.
  bool node_name_filter_first = false;      // Ahead of NodeUnschedulable.
  bool more_safe_tcp_sysctls = false;

  bool operator==(const KubeletFeatures&) const = default;
};

// `version` is as a Node gives it, such as "v1.34.3-eks-1". One that is unreadable gets the defaults of the newest
// modelled release. A gate that is set overrules its default, which is from pkg/features/kube_features.go. The Node's
// labels tell a distribution that has changed its kubelet.
KubeletFeatures FeaturesOf(std::string_view version, const StringMap& feature_gates, const StringMap& node_labels = {});

// Whether the gate can change an answer. A distribution may set a hundred others.
bool IsModelledGate(std::string_view name);

// Those of these gates that the model knows, and that only a later release has.
std::vector<std::string> GatesNewerThan(std::string_view version, const StringMap& feature_gates);

// Fails unless it begins like "v1.36" or "1.36".
void CheckVersion(std::string_view version);

// Why answers about a kubelet of that version may not be exact. Empty if it is checked, or unstated.
std::string DoubtAboutVersion(std::string_view version);

}  // namespace kube
