// The scheduler's filters.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "estimator/judge/demand.h"

namespace estimator {

// A plugin of kube-scheduler or, for the last two, of Katalyst's scheduler.
enum class Filter : uint8_t {
  kNodeUnschedulable,
  kNodeName,
  kTaintToleration,
  kNodeAffinity,
  kNodePorts,
  kNodeResourcesFit,
  kPodTopologySpread,
  kInterPodAffinity,
  kNodeDeclaredFeatures,
  kQosAwareNodeResourcesFit,
  kCustomNodeResourceTaints,
};

// The plugin's name, such as "NodeAffinity".
std::string_view NameOf(Filter filter);

// One reason why the scheduler would keep a pod off the node.
struct Obstacle {
  Filter filter = Filter::kNodeUnschedulable;
  std::string message;  // In the scheduler's words.
  std::string detail;   // In ours. May be empty.
};

// The kubelet runs these three filters too, and words their failures alike.
inline constexpr const char* kNodeNameMessage = "node(s) didn't match the requested node name";
inline constexpr const char* kNodeAffinityMessage = "node(s) didn't match Pod's node affinity/selector";
inline constexpr const char* kNodePortsMessage = "node(s) didn't have free ports for the requested pod ports";

std::string ToString(const Obstacle& obstacle);

// Every one that the pod meets, in the scheduler's order. What cannot be decided is no obstacle.
std::vector<Obstacle> Obstacles(const NodeModel& model, const NodeState& state, const Demand& demand);

// Why a DaemonSet with that pod would make none for this node. Nothing if it would make one.
std::optional<Obstacle> WhyNoDaemonPod(const NodeModel& model, const kube::Pod& pod);

// Whether the requests alone fit. It allocates nothing, so it is the test to make first.
bool HasRoom(const NodeModel& model, const NodeState& state, const Demand& demand);
// Whether the pod requests more of that node resource than is left.
bool IsShort(const NodeModel& model, const NodeState& state, const Demand& demand, size_t resource);
// How much of that node resource is left. Never negative, though the node may be overcommitted.
int64_t Unrequested(const NodeModel& model, const NodeState& state, size_t resource);

// Names the port and the pod that has it. Nothing if all its ports are free.
std::optional<std::string> PortConflict(const NodeState& state, const Demand& demand);

// Those that the pod needs and the node does not declare.
std::vector<std::string> MissingFeatures(const NodeModel& model, const Demand& demand);

bool Tolerates(const Demand& demand, const kube::Taint& taint);
// Those with that effect that the pod does not tolerate.
std::vector<kube::Taint> Untolerated(const std::vector<kube::Taint>& taints, const Demand& demand,
                                     std::string_view effect);
// The CNR's taints for the pod's QoS level.
std::vector<kube::Taint> CnrTaintsFor(const NodeModel& model, const kube::Pod& pod);

}  // namespace estimator
