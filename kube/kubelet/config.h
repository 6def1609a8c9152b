// The kubelet's settings that decide what a node can give.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/format/fwd.h"
#include "kube/objects/node.h"
#include "topology/machine.h"

namespace kube {

inline constexpr std::array<std::string_view, 4> kTopologyPolicies = {"none", "best-effort", "restricted",
                                                                      "single-numa-node"};

struct KubeletConfig {
  std::string topology_policy = "none";
  std::string topology_scope = "container";
  StringMap topology_options;
  // Of a running kubelet, its state files say these two for certain.
  bool static_cpus = false;
  bool static_memory = false;
  StringMap cpu_options;
  StringMap feature_gates;
  std::vector<std::string> unsafe_sysctls;
  int64_t max_pods = 110;
  int64_t pods_per_core = 0;
  std::map<topology::NumaId, ResourceList> reserved_memory;
  topology::CpuSet reserved_cpus;  // If set, they replace the CPU amounts below.
  ResourceList kube_reserved;
  ResourceList system_reserved;
  StringMap eviction_hard;  // Signal to quantity or percentage, with the kubelet's defaults applied.

  std::string origin;                   // Where it was read, for people.
  bool confirmed = false;               // The policies come from the running kubelet or from our settings.
  bool reservations_confirmed = false;  // Likewise the reservations.
  bool from_configz = false;            // The kubelet itself gave it, though it may have restarted since.

  bool operator==(const KubeletConfig&) const = default;
};

// From a KubeletConfiguration, whose other keys are ignored.
KubeletConfig ReadKubeletConfig(JsonView json);

// The keys that ReadKubeletConfig reads.
Json ToJson(const KubeletConfig& config);

// Fails on a policy that the kubelet does not have.
void CheckKubeletPolicies(JsonView json);
// Also fails on a key that ReadKubeletConfig ignores.
void CheckKubeletConfig(JsonView json);
// Also fails on the keys that say nothing about a running kubelet.
void CheckKubeletOverrides(JsonView json);
bool SetsReservations(JsonView json);

// Whether an option or feature gate is set to true.
bool IsOn(const StringMap& switches, std::string_view name);

// What the kubelet keeps of a resource's `capacity`: its reservations and the hard eviction threshold.
// Mirrors GetNodeAllocatableReservation in pkg/kubelet/cm/node_container_manager_linux.go.
Quantity Withheld(const KubeletConfig& config, std::string_view resource, const Quantity& capacity);

}  // namespace kube
