// The plugins that are named here are folders of pkg/scheduler/framework/plugins.
#include "estimator/judge/filters.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "estimator/judge/affinity.h"
#include "estimator/judge/spread.h"

namespace estimator {
namespace {

using Found = std::vector<Obstacle>;

// Mirrors Filter in nodeunschedulable/node_unschedulable.go.
void CheckCordon(const NodeModel& model, const Demand& demand, Found& found) {
  if (!model.node().unschedulable) return;
  const kube::Taint cordon{.key = "node.kubernetes.io/unschedulable", .effect = kube::kNoSchedule};
  if (!Tolerates(demand, cordon))
    found.push_back({Filter::kNodeUnschedulable, "node(s) were unschedulable", "the node is cordoned"});
}

// Mirrors Fits in nodename/node_name.go.
void CheckNodeName(const NodeModel& model, const Demand& demand, Found& found) {
  const std::string& named = demand.constraints->node_name;
  if (!named.empty() && named != model.name())
    found.push_back({Filter::kNodeName, kNodeNameMessage, "the pod names " + named});
}

// Mirrors Filter in tainttoleration/taint_toleration.go.
void CheckTaints(Filter filter, const std::vector<kube::Taint>& taints, const Demand& demand, Found& found) {
  std::vector<std::string> blocking;
  for (const char* effect : {kube::kNoSchedule, kube::kNoExecute}) {
    for (const kube::Taint& taint : Untolerated(taints, demand, effect)) blocking.push_back(kube::ToString(taint));
  }
  if (!blocking.empty())
    found.push_back({filter, "node(s) had untolerated taint(s)", fmt::format("{}", fmt::join(blocking, ", "))});
}

std::string WhyNotSelected(const kube::Constraints& constraints, const kube::Node& node) {
  for (const auto& [key, value] : constraints.node_selector) {
    const auto label = node.labels.find(key);
    if (label == node.labels.end()) return fmt::format("the node has no label {}", key);
    if (label->second != value) return fmt::format("the label {} is {}, not {}", key, label->second, value);
  }
  return "no required node affinity term matches";
}

// Mirrors Filter in nodeaffinity/node_affinity.go.
void CheckNodeAffinity(const NodeModel& model, const Demand& demand, Found& found) {
  if (!model.cluster_known() || SelectsNode(*demand.constraints, model.node())) return;
  found.push_back({Filter::kNodeAffinity, kNodeAffinityMessage, WhyNotSelected(*demand.constraints, model.node())});
}

// Mirrors Fits in nodeports/node_ports.go.
void CheckPorts(const NodeState& state, const Demand& demand, Found& found) {
  if (auto conflict = PortConflict(state, demand))
    found.push_back({Filter::kNodePorts, kNodePortsMessage, std::move(*conflict)});
}

// Mirrors fitsRequest in noderesources/fit.go. For reclaimed resources it mirrors the filter in
// pkg/scheduler/plugins/qosawarenoderesources/fit.go of katalyst-core.
void CheckResources(const NodeModel& model, const NodeState& state, const Demand& demand, Found& found) {
  for (size_t i = 0; i < model.resources.size(); ++i) {
    if (!IsShort(model, state, demand, i)) continue;
    const NodeResource& resource = model.resources[i];
    std::string message = i == kPodCountResource ? "Too many pods" : "Insufficient " + resource.name;
    std::string detail = fmt::format("wants {}, and {} of {} is free", AmountText(resource.name, demand.requests[i]),
                                     AmountText(resource.name, Unrequested(model, state, i)),
                                     AmountText(resource.name, resource.allocatable));
    const Filter filter = resource.by_kubelet ? Filter::kNodeResourcesFit : Filter::kQosAwareNodeResourcesFit;
    found.push_back({filter, std::move(message), std::move(detail)});
  }
  for (const auto& [resource, amount] : demand.lacking)
    found.push_back({Filter::kNodeResourcesFit, "Insufficient " + resource, "the node has none"});
}

// Mirrors Filter in podtopologyspread/filtering.go, but goes on after the first failure.
void CheckSpread(const NodeModel& model, const NodeState& state, const Demand& demand, Found& found) {
  if (!model.cluster_known()) return;
  constexpr std::string_view kMessage = "node(s) didn't match pod topology spread constraints";
  for (size_t i = 0; i < demand.constraints->spread.size(); ++i) {
    const kube::SpreadRule& rule = demand.constraints->spread[i];
    if (!model.node().labels.contains(rule.topology_key)) {
      found.push_back(
          {Filter::kPodTopologySpread, fmt::format("{} (missing required label)", kMessage), rule.topology_key});
    } else if (const int64_t skew = demand.elsewhere == nullptr ? 0 : SkewWithPod(state, demand, i);
               skew > rule.max_skew) {
      found.push_back(
          {Filter::kPodTopologySpread, std::string(kMessage),
           fmt::format("the skew over {} would be {}, and may be {}", rule.topology_key, skew, rule.max_skew)});
    }
  }
}

// Mirrors Filter in interpodaffinity/filtering.go, but goes on after the first failure.
void CheckPodAffinity(const NodeModel& model, const NodeState& state, const Demand& demand, Found& found) {
  if (MeetsAffinity(model, state, demand) == Answer::kNo)
    found.push_back({Filter::kInterPodAffinity, "node(s) didn't match pod affinity rules"});
  if (MeetsOwnAntiAffinity(model, state, demand) == Answer::kNo)
    found.push_back({Filter::kInterPodAffinity, "node(s) didn't match pod anti-affinity rules"});
  if (MeetsOthersAntiAffinity(model, state, demand) == Answer::kNo)
    found.push_back({Filter::kInterPodAffinity, "node(s) didn't satisfy existing pods anti-affinity rules"});
}

// Mirrors Filter in nodedeclaredfeatures/nodedeclaredfeatures.go. Where nodes declare nothing the filter is off, but
// the API server then refuses a field whose own gate is off.
void CheckDeclaredFeatures(const NodeModel& model, const Demand& demand, Found& found) {
  const std::vector<std::string> missing = MissingFeatures(model, demand);
  if (missing.empty()) return;
  found.push_back({Filter::kNodeDeclaredFeatures, "node(s) didn't match Pod's required features",
                   fmt::format("{}", fmt::join(missing, ", "))});
}

// Mirrors the scheduler framework's HostPortInfo.CheckConflict, to which "::" is an address like any other.
bool Clash(const kube::HostPort& a, const kube::HostPort& b) {
  constexpr std::string_view kAnyAddress = "0.0.0.0";
  if (a.port != b.port || a.protocol != b.protocol) return false;
  return a.address == b.address || a.address == kAnyAddress || b.address == kAnyAddress;
}

}  // namespace

std::string_view NameOf(Filter filter) {
  switch (filter) {
    case Filter::kNodeUnschedulable: return "NodeUnschedulable";
    case Filter::kNodeName: return "NodeName";
    case Filter::kTaintToleration: return "TaintToleration";
    case Filter::kNodeAffinity: return "NodeAffinity";
    case Filter::kNodePorts: return "NodePorts";
    case Filter::kNodeResourcesFit: return "NodeResourcesFit";
    case Filter::kPodTopologySpread: return "PodTopologySpread";
    case Filter::kInterPodAffinity: return "InterPodAffinity";
    case Filter::kNodeDeclaredFeatures: return "NodeDeclaredFeatures";
    case Filter::kQosAwareNodeResourcesFit: return "QoSAwareNodeResourcesFit";
    case Filter::kCustomNodeResourceTaints: return "CustomNodeResourceTaints";
  }
  FailInternal("a filter has no name");
}

std::string ToString(const Obstacle& obstacle) {
  return obstacle.detail.empty() ? obstacle.message : obstacle.message + ": " + obstacle.detail;
}

std::vector<Obstacle> Obstacles(const NodeModel& model, const NodeState& state, const Demand& demand) {
  Found found;
  CheckCordon(model, demand, found);
  CheckNodeName(model, demand, found);
  if (model.features.node_name_filter_first) std::ranges::reverse(found);
  CheckTaints(Filter::kTaintToleration, model.node().taints, demand, found);
  CheckNodeAffinity(model, demand, found);
  CheckPorts(state, demand, found);
  CheckResources(model, state, demand, found);
  CheckSpread(model, state, demand, found);
  CheckPodAffinity(model, state, demand, found);
  CheckDeclaredFeatures(model, demand, found);
  CheckTaints(Filter::kCustomNodeResourceTaints, CnrTaintsFor(model, *demand.pod), demand, found);
  return found;
}

// Mirrors NodeShouldRunDaemonPod in pkg/controller/daemon/daemon_controller.go.
std::optional<Obstacle> WhyNoDaemonPod(const NodeModel& model, const kube::Pod& pod) {
  const Demand demand = DemandOf(model, pod);
  Found found;
  CheckNodeName(model, demand, found);
  CheckTaints(Filter::kTaintToleration, model.node().taints, demand, found);
  CheckNodeAffinity(model, demand, found);
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

int64_t Unrequested(const NodeModel& model, const NodeState& state, size_t resource) {
  return std::max<int64_t>(model.resources[resource].allocatable - state.requested[resource], 0);
}

bool IsShort(const NodeModel& model, const NodeState& state, const Demand& demand, size_t resource) {
  return demand.requests[resource] > Unrequested(model, state, resource) && model.resources[resource].known;
}

bool HasRoom(const NodeModel& model, const NodeState& state, const Demand& demand) {
  for (size_t i = 0; i < model.resources.size(); ++i) {
    if (IsShort(model, state, demand, i)) return false;
  }
  return demand.lacking.empty();
}

std::optional<std::string> PortConflict(const NodeState& state, const Demand& demand) {
  for (const kube::HostPort& ours : demand.pod->host_ports) {
    for (const kube::Pod* other : state.pods) {
      if (std::ranges::any_of(other->host_ports, [&](const kube::HostPort& theirs) { return Clash(ours, theirs); }))
        return fmt::format("{}/{} is taken by {}", ours.port, ours.protocol, other->FullName());
    }
  }
  return std::nullopt;
}

std::vector<std::string> MissingFeatures(const NodeModel& model, const Demand& demand) {
  std::vector<std::string> missing;
  if (!model.cluster_known()) return missing;
  const bool node_says = model.features.declares_features && !model.snapshot.imagined;
  const std::vector<std::string>& declared = node_says ? model.node().declared_features : model.features.gated_features;
  for (const std::string& feature : demand.constraints->node_features) {
    if (std::ranges::count(model.features.known_features, feature) > 0 && std::ranges::count(declared, feature) == 0)
      missing.push_back(feature);
  }
  return missing;
}

bool Tolerates(const Demand& demand, const kube::Taint& taint) {
  return kube::Tolerates(demand.constraints->tolerations, taint, demand.compares_taint_values);
}

std::vector<kube::Taint> Untolerated(const std::vector<kube::Taint>& taints, const Demand& demand,
                                     std::string_view effect) {
  std::vector<kube::Taint> untolerated;
  for (const kube::Taint& taint : taints) {
    if (taint.effect == effect && !Tolerates(demand, taint)) untolerated.push_back(taint);
  }
  return untolerated;
}

std::vector<kube::Taint> CnrTaintsFor(const NodeModel& model, const kube::Pod& pod) {
  std::vector<kube::Taint> taints;
  if (!model.snapshot.cnr) return taints;
  const std::string_view level = pod.qos_level.empty() ? "shared_cores" : std::string_view(pod.qos_level);
  for (const auto& [id, value] : model.snapshot.cnr->taints) {
    if (id.qos_level.empty() || id.qos_level == level)
      taints.push_back({.key = id.key, .value = value, .effect = id.effect});
  }
  return taints;
}

}  // namespace estimator
