#include "estimator/judge/kubelet_checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "estimator/judge/affinity.h"
#include "estimator/judge/filters.h"

namespace estimator {
namespace {

constexpr std::array<std::string_view, 12> kSafeSysctls = {"kernel.shm_rmid_forced",
                                                           "net.ipv4.ip_local_port_range",
                                                           "net.ipv4.tcp_syncookies",
                                                           "net.ipv4.ping_group_range",
                                                           "net.ipv4.ip_unprivileged_port_start",
                                                           "net.ipv4.ip_local_reserved_ports",
                                                           "net.ipv4.tcp_keepalive_time",
                                                           "net.ipv4.tcp_fin_timeout",
                                                           "net.ipv4.tcp_keepalive_intvl",
                                                           "net.ipv4.tcp_keepalive_probes",
                                                           "net.ipv4.tcp_rmem",
                                                           "net.ipv4.tcp_wmem"};

// In a name that is written with slashes, dots and slashes change places.
std::string Dotted(std::string sysctl) {
  if (const size_t first = sysctl.find_first_of("./"); first == std::string::npos || sysctl[first] == '.')
    return sysctl;
  for (char& c : sysctl) {
    if (c == '.' || c == '/') c = c == '.' ? '/' : '.';
  }
  return sysctl;
}

bool Allowed(const kube::KubeletConfig& config, const std::string& sysctl) {
  return std::ranges::count(kSafeSysctls, sysctl) > 0 ||
         std::ranges::any_of(config.unsafe_sysctls, [&](const std::string& written) {
           const std::string pattern = Dotted(written);
           return pattern.ends_with('*') ? sysctl.starts_with(pattern.substr(0, pattern.size() - 1))
                                         : sysctl == pattern;
         });
}

bool UnderPressure(const NodeModel& model, const Demand& demand) {
  const std::vector<std::string>& pressures = model.node().pressures;
  if (pressures.empty() || demand.pod->Critical()) return false;
  if (pressures.size() > 1 || pressures.front() != "MemoryPressure") return true;
  return demand.qos == kube::QosClass::kBestEffort &&
         !kube::Tolerates(demand.constraints->tolerations,
                          {"node.kubernetes.io/memory-pressure", "", kube::kNoSchedule});
}

std::optional<Rejection> OutOfResource(const NodeModel& model, const NodeState& state, const Demand& demand) {
  const auto out_of = [](const std::string& name, int64_t requested, int64_t used, int64_t capacity) {
    return Rejection{"OutOf" + name,
                     fmt::format("Node didn't have enough resource: {}, requested: {}, used: {}, capacity: {}", name,
                                 requested, used, capacity)};
  };
  for (size_t i = 0; i < model.resources.size(); ++i) {
    const NodeResource& resource = model.resources[i];
    if (resource.by_kubelet && IsShort(model, state, demand, i))
      return out_of(resource.name, demand.requests[i], state.requested[i], resource.allocatable);
  }
  // It ignores an extended resource that the node has never heard of.
  for (const auto& [name, amount] : demand.lacking) {
    if (!kube::IsExtended(name)) return out_of(name, amount.Value(), 0, 0);
  }
  return std::nullopt;
}

std::optional<Rejection> FailedPredicate(const NodeModel& model, const NodeState& state, const Demand& demand) {
  const auto failed = [](const char* name, const char* message) {
    return Rejection{name, fmt::format("Predicate {} failed: {}", name, message)};
  };
  const kube::Constraints& constraints = *demand.constraints;
  if (model.cluster_known() && !SelectsNode(constraints, model.node()))
    return failed("NodeAffinity", "node(s) didn't match Pod's node affinity/selector");
  if (!constraints.node_name.empty() && constraints.node_name != model.name())
    return failed("NodeName", "node(s) didn't match the requested node name");
  if (PortConflict(state, demand))
    return failed("NodePorts", "node(s) didn't have free ports for the requested pod ports");
  if (demand.pod->static_uid.empty() && !Untolerated(model.node().taints, demand, kube::kNoExecute).empty()) {
    return failed("TaintToleration", "node(s) had taints that the pod didn't tolerate");
  }
  return std::nullopt;
}

bool CanMakeRoom(const NodeModel& model, NodeState state, const Demand& demand) {
  for (const Resident& resident : model.residents) {
    const kube::Pod* other = resident.pod.get();
    if (other != nullptr && std::ranges::count(state.pods, other) > 0 &&
        (!other->Critical() || demand.pod->priority > other->priority)) {
      Remove(model, resident, state);
    }
  }
  return !OutOfResource(model, state, demand);
}

}  // namespace

std::optional<Rejection> RejectionBeforeAllocation(const NodeModel& model, const Demand& demand) {
  if (UnderPressure(model, demand))
    return Rejection{"Evicted", fmt::format("The node had condition: [{}]. ", Join(model.node().pressures, " "))};
  for (const std::string& written : demand.constraints->sysctls) {
    if (const std::string sysctl = Dotted(written); !Allowed(model.config(), sysctl)) {
      return Rejection{"SysctlForbidden", fmt::format("forbidden sysctl: \"{}\" not allowlisted", sysctl)};
    }
  }
  return std::nullopt;
}

std::optional<Rejection> RejectionAfterAllocation(const NodeModel& model, const NodeState& state, const Demand& demand,
                                                  bool& preempts) {
  const auto own = model.node().labels.find(kube::kOsLabel);
  const std::string_view node_system = own == model.node().labels.end() ? "linux" : std::string_view(own->second);
  if (const auto label = demand.pod->labels.find(kube::kOsLabel);
      label != demand.pod->labels.end() && label->second != node_system) {
    return Rejection{"PodOSSelectorNodeLabelDoesNotMatch",
                     "Failed to admit pod as the `kubernetes.io/os` label doesn't match node label"};
  }
  if (const std::string& system = demand.constraints->operating_system; !system.empty() && system != node_system) {
    return Rejection{"PodOSNotSupported", "Failed to admit pod as the OS field doesn't match node OS"};
  }
  auto out_of = OutOfResource(model, state, demand);
  if (out_of && !demand.pod->Critical()) return out_of;
  if (auto failed = FailedPredicate(model, state, demand); failed || !out_of) return failed;
  preempts = CanMakeRoom(model, state, demand);
  if (preempts) return std::nullopt;
  return Rejection{"UnexpectedAdmissionError",
                   "Unexpected error while attempting to recover from admission failure: preemption: "
                   "error finding a set of pods to preempt"};
}

}  // namespace estimator
