// The scheduler's filters that one node can decide.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "estimator/judge/demand.h"

namespace estimator {

struct Obstacle {
  std::string filter;   // The scheduler plugin's name.
  std::string message;  // In its words.
  std::string detail;
};

std::string ToString(const Obstacle& obstacle);

// Every one that the pod meets, in the scheduler's order.
std::vector<Obstacle> Obstacles(const NodeModel& model, const NodeState& state, const Demand& demand);

// Whether the requests alone fit.
bool HasRoom(const NodeModel& model, const NodeState& state, const Demand& demand);
bool IsShort(const NodeModel& model, const NodeState& state, const Demand& demand, size_t resource);

// The port, and the pod that has it.
std::optional<std::string> PortConflict(const NodeState& state, const Demand& demand);

// Those with that effect that the pod does not tolerate.
std::vector<kube::Taint> Untolerated(const std::vector<kube::Taint>& taints, const Demand& demand,
                                     std::string_view effect);
// Those for the pod's QoS level.
std::vector<kube::Taint> CnrTaintsFor(const NodeModel& model, const kube::Pod& pod);

}  // namespace estimator
