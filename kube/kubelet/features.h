// What differs between kubelets. This is the only place that interprets a version or a feature gate.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/format/fwd.h"

namespace kube {

// The model is checked against the kubelets 1.x for these x, and those between.
inline constexpr int kOldestModelledMinor = 32;
inline constexpr int kNewestModelledMinor = 34;

inline constexpr const char* kPodLevelManagersGate = "PodLevelResourceManagers";

struct KubeletFeatures {
  enum class Release : uint8_t { kUnstated, kModelled, kUnmodelled };

  Release release = Release::kUnstated;
  bool pod_level_resources = false;  // A pod's spec.resources counts.
  bool pod_level_managers = false;   // The CPU and memory managers serve such a pod too.
  // prefer-align-cpus-by-uncorecache works as it has since it became beta. Before, it rounded differently.
  bool beta_cache_alignment = false;

  bool operator==(const KubeletFeatures&) const = default;
};

// `version` is as a Node gives it, such as "v1.34.3-eks-1". One that is empty or unreadable gets the defaults of the
// newest modelled release. A gate that is set overrules its default, which is from pkg/features/kube_features.go.
KubeletFeatures FeaturesOf(std::string_view version, const StringMap& feature_gates);

}  // namespace kube
