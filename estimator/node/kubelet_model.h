// Turns the kubelet's state and configuration into the simulated managers.
#pragma once

#include <string>
#include <vector>

#include "estimator/admission/managers.h"
#include "snapshot/snapshot.h"

namespace estimator {

// The snapshot must have the kubelet's state and configuration.
Managers ManagersOf(const snapshot::Snapshot& snapshot);
FreeResources StockOf(const Managers& managers, const kube::KubeletState& state);
PodAllocation HeldOf(const Managers& managers, const kube::KubeletState& state, const kube::Holding& holding);

Mask MaskOf(const Managers& managers, const topology::NumaSet& nodes);
std::vector<topology::NumaId> IdsOf(const Managers& managers, Mask mask);

}  // namespace estimator
