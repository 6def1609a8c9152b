#include "estimator/judge/filters.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "estimator/judge/affinity.h"

namespace estimator {
namespace {

using Found = std::vector<Obstacle>;

void CheckTaints(const char* filter, const std::vector<kube::Taint>& taints, const Demand& demand, Found& found) {
  std::vector<std::string> blocking;
  for (const char* effect : {kube::kNoSchedule, kube::kNoExecute}) {
    for (const kube::Taint& taint : Untolerated(taints, demand, effect)) blocking.push_back(kube::ToString(taint));
  }
  if (!blocking.empty()) found.push_back({filter, "node(s) had untolerated taint(s)", Join(blocking, ", ")});
}

std::string UnmetSelection(const kube::Constraints& constraints, const kube::Node& node) {
  for (const auto& [key, value] : constraints.node_selector) {
    const auto label = node.labels.find(key);
    if (label == node.labels.end()) return fmt::format("the node has no label {}", key);
    if (label->second != value) return fmt::format("the label {} is {}, not {}", key, label->second, value);
  }
  return "no required node affinity term matches";
}

void CheckNode(const NodeModel& model, const Demand& demand, Found& found) {
  const kube::Constraints& constraints = *demand.constraints;
  const kube::Node& node = model.node();
  if (node.unschedulable &&
      !kube::Tolerates(constraints.tolerations, {"node.kubernetes.io/unschedulable", "", kube::kNoSchedule})) {
    found.push_back({"NodeUnschedulable", "node(s) were unschedulable", "the node is cordoned"});
  }
  if (!constraints.node_name.empty() && constraints.node_name != model.name()) {
    found.push_back(
        {"NodeName", "node(s) didn't match the requested node name", "the pod names " + constraints.node_name});
  }
  CheckTaints("TaintToleration", node.taints, demand, found);
  if (model.cluster_known() && !SelectsNode(constraints, node)) {
    found.push_back(
        {"NodeAffinity", "node(s) didn't match Pod's node affinity/selector", UnmetSelection(constraints, node)});
  }
}

void CheckResources(const NodeModel& model, const NodeState& state, const Demand& demand, Found& found) {
  for (size_t i = 0; i < model.resources.size(); ++i) {
    if (!IsShort(model, state, demand, i)) continue;
    const NodeResource& resource = model.resources[i];
    const auto text = [&](int64_t amount) { return kube::Rounded(resource.name, ToQuantity(resource.name, amount)); };
    found.push_back({resource.by_kubelet ? "NodeResourcesFit" : "QoSAwareNodeResourcesFit",
                     i == 0 ? "Too many pods" : "Insufficient " + resource.name,
                     fmt::format("wants {}, and {} of {} is free", text(demand.requests[i]),
                                 text(std::max<int64_t>(resource.allocatable - state.requested[i], 0)),
                                 text(resource.allocatable))});
  }
  for (const auto& [resource, amount] : demand.lacking)
    found.push_back({"NodeResourcesFit", "Insufficient " + resource, "the node has none"});
}

void CheckNeighbours(const NodeModel& model, const NodeState& state, const Demand& demand, Found& found) {
  for (const std::string& key : demand.constraints->spread_keys) {
    if (!model.cluster_known() || model.node().labels.contains(key)) continue;
    found.push_back(
        {"PodTopologySpread", "node(s) didn't match pod topology spread constraints (missing required label)", key});
  }
  if (MeetsAffinity(model, state, demand) == Answer::kNo)
    found.push_back({"InterPodAffinity", "node(s) didn't match pod affinity rules"});
  if (MeetsOwnAntiAffinity(model, state, demand) == Answer::kNo)
    found.push_back({"InterPodAffinity", "node(s) didn't match pod anti-affinity rules"});
  if (MeetsOthersAntiAffinity(model, state, demand) == Answer::kNo) {
    found.push_back({"InterPodAffinity", "node(s) didn't satisfy existing pods anti-affinity rules"});
  }
}

}  // namespace

std::string ToString(const Obstacle& obstacle) {
  return obstacle.message + (obstacle.detail.empty() ? "" : ": " + obstacle.detail);
}

std::vector<Obstacle> Obstacles(const NodeModel& model, const NodeState& state, const Demand& demand) {
  Found found;
  CheckNode(model, demand, found);
  if (const auto conflict = PortConflict(state, demand)) {
    found.push_back({"NodePorts", "node(s) didn't have free ports for the requested pod ports", *conflict});
  }
  CheckResources(model, state, demand, found);
  CheckNeighbours(model, state, demand, found);
  CheckTaints("CustomNodeResourceTaints", CnrTaintsFor(model, *demand.pod), demand, found);
  return found;
}

// A request of zero fits even a node that is overcommitted.
bool IsShort(const NodeModel& model, const NodeState& state, const Demand& demand, size_t resource) {
  const int64_t wanted = demand.requests[resource];
  return wanted > 0 && wanted > model.resources[resource].allocatable - state.requested[resource] &&
         model.resources[resource].known;
}

bool HasRoom(const NodeModel& model, const NodeState& state, const Demand& demand) {
  for (size_t i = 0; i < model.resources.size(); ++i) {
    if (IsShort(model, state, demand, i)) return false;
  }
  return demand.lacking.empty();
}

std::optional<std::string> PortConflict(const NodeState& state, const Demand& demand) {
  for (const kube::HostPort& ours : demand.pod->host_ports) {
    const auto clashes = [&](const kube::HostPort& theirs) {
      return ours.port == theirs.port && ours.protocol == theirs.protocol &&
             (ours.address == theirs.address || ours.address == "0.0.0.0" || theirs.address == "0.0.0.0");
    };
    for (const kube::Pod* other : state.pods) {
      if (std::ranges::any_of(other->host_ports, clashes))
        return fmt::format("{}/{} is taken by {}", ours.port, ours.protocol, other->FullName());
    }
  }
  return std::nullopt;
}

std::vector<kube::Taint> Untolerated(const std::vector<kube::Taint>& taints, const Demand& demand,
                                     std::string_view effect) {
  std::vector<kube::Taint> untolerated;
  for (const kube::Taint& taint : taints) {
    if (taint.effect == effect && !kube::Tolerates(demand.constraints->tolerations, taint))
      untolerated.push_back(taint);
  }
  return untolerated;
}

std::vector<kube::Taint> CnrTaintsFor(const NodeModel& model, const kube::Pod& pod) {
  std::vector<kube::Taint> taints;
  if (!model.snapshot.cnr) return taints;
  for (const auto& [id, value] : model.snapshot.cnr->taints) {
    if (id.qos_level.empty() || id.qos_level == (pod.qos_level.empty() ? "shared_cores" : pod.qos_level))
      taints.push_back({id.key, value, id.effect});
  }
  return taints;
}

}  // namespace estimator
