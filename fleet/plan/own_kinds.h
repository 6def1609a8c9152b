// The kinds of node that a cluster has.
#pragma once

#include <span>
#include <vector>

#include "estimator/planning/question.h"

namespace fleet {

// The position of the first node of each kind, among those that are selected and known. Two are of one kind if they
// agree in their CPUs, managers, devices, roughly their memory, their lasting taints, and each label but the hostname
// that some pod's rules look at.
std::vector<size_t> FirstOfEachKind(std::span<const estimator::ExistingNode> nodes, const estimator::Input& input);

}  // namespace fleet
