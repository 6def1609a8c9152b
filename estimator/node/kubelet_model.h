// Turns the kubelet's state and configuration into the simulated managers, in which names have become positions.
#pragma once

#include <string_view>
#include <vector>

#include "estimator/admission/managers.h"
#include "snapshot/snapshot.h"

namespace estimator {

CpuOptions CpuOptionsOf(const kube::KubeletConfig& config, const kube::KubeletFeatures& features);

// The snapshot must have the kubelet's state and configuration. Fails as unavailable on more than 64 NUMA nodes.
// `layout`, if given, must be that of its machine.
Managers ManagersOf(const snapshot::Snapshot& snapshot, std::shared_ptr<const CpuLayout> layout = nullptr);

// For these two, `managers` must have been made from `state`.
FreeResources FreeResourcesOf(const Managers& managers, const kube::KubeletState& state);
// What would be free again without the holding, so neither its offline CPUs nor its unhealthy devices.
PodAllocation AllocationOf(const Managers& managers, const kube::KubeletState& state, const kube::Holding& holding);

// The position among the device resources, or their count if there is none of that name.
size_t DeviceResourceOf(const Managers& managers, std::string_view name);

// An id that the machine lacks is left out.
Mask MaskOf(const Managers& managers, const topology::NumaSet& nodes);
std::vector<topology::NumaId> IdsOf(const Managers& managers, Mask mask);

}  // namespace estimator
