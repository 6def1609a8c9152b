#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kube/kubelet/config.h"
#include "topology/machine.h"

namespace kube {

// Each reason why a kubelet of that version would refuse to start with this configuration on this machine.
std::vector<std::string> WhyKubeletWouldNotStart(const KubeletConfig& config, std::string_view version,
                                                 const topology::Machine& machine);

}  // namespace kube
