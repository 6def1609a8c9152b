// The kubelet's settings that decide what a node can give.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "kube/format/json.h"
#include "kube/node.h"
#include "topology/machine.h"

namespace kube {

struct KubeletConfig {
  std::string topology_policy = "none";
  std::string topology_scope = "container";
  topology::CpuSet reserved_cpus;  // If set, they replace the CPU amounts below.
  ResourceList kube_reserved;
  ResourceList system_reserved;
  StringMap eviction_hard;  // Signal to quantity or percentage, with the kubelet's defaults applied.

  std::string origin;                   // Where it was read, for people.
  bool confirmed = false;               // The policies come from the running kubelet or from our settings.
  bool reservations_confirmed = false;  // Likewise the reservations.

  bool operator==(const KubeletConfig&) const = default;
};

// From a KubeletConfiguration, whose other keys are ignored.
KubeletConfig ReadKubeletConfig(JsonView json);

// Fails on a key that ReadKubeletConfig ignores, or a policy that the kubelet does not have.
void CheckKubeletOverrides(JsonView json);
bool SetsReservations(JsonView json);

// What the kubelet keeps of a resource's `capacity`: its reservations and the hard eviction threshold.
Quantity Withheld(const KubeletConfig& config, std::string_view resource, const Quantity& capacity);

}  // namespace kube
