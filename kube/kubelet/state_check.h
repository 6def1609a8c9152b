#pragma once

#include <optional>

#include "base/error.h"
#include "kube/kubelet/config.h"
#include "kube/kubelet/state_files.h"

namespace kube {

// Why a kubelet that started now would refuse its CPU or memory state file, with the cure. Empty if it would not, as
// far as can be told. `config` is what it would start with, if that is known. Mirrors validateState in policy_static.go
// and restoreState in state/state_checkpoint.go, of pkg/kubelet/cm/cpumanager and of memorymanager.
Problem WhyStateWouldBeRefused(const StateFiles& files, const topology::Machine& machine,
                               const std::optional<KubeletConfig>& config);

}  // namespace kube
