#pragma once

#include <optional>
#include <string>
#include <vector>

#include "extender/judge/ruling.h"

namespace extender {

// The scheduler picks its victims by totals. These are the UIDs of the fewest pods whose going really lets the pod in,
// by the rules of our eviction advice. Nothing if there are none, so that the node is dropped. Never an empty list,
// which the scheduler would refuse.
std::optional<std::vector<std::string>> VictimsFor(const NodeView& node, const kube::Pod& pod,
                                                   const std::vector<std::string>& proposed, const Leniency& leniency);

}  // namespace extender
