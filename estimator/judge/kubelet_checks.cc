#include "estimator/judge/kubelet_checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "estimator/judge/affinity.h"
#include "estimator/judge/filters.h"
#include "estimator/node/kubelet_model.h"

namespace estimator {
namespace {

// Those of pkg/kubelet/sysctl/safe_sysctls.go.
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
constexpr std::array<std::string_view, 2> kNewerSafeSysctls = {"net.ipv4.tcp_slow_start_after_idle",
                                                               "net.ipv4.tcp_notsent_lowat"};

// In a name that is written with slashes, dots and slashes change places.
// Mirrors NormalizeName in k8s.io/component-helpers/node/util/sysctl/sysctl.go.
std::string WithDots(std::string sysctl) {
  const size_t first_separator = sysctl.find_first_of("./");
  if (first_separator == std::string::npos || sysctl[first_separator] == '.') return sysctl;
  for (char& c : sysctl) {
    if (c == '.') {
      c = '/';
    } else if (c == '/') {
      c = '.';
    }
  }
  return sysctl;
}

// Mirrors validateSysctl in pkg/kubelet/sysctl/allowlist.go, without its test for the host's namespaces.
bool IsSysctlAllowed(const NodeModel& model, const std::string& sysctl) {
  if (model.features.more_safe_tcp_sysctls && std::ranges::count(kNewerSafeSysctls, sysctl) > 0) return true;
  if (std::ranges::count(kSafeSysctls, sysctl) > 0) return true;
  return std::ranges::any_of(model.config().unsafe_sysctls, [&](const std::string& written) {
    const std::string pattern = WithDots(written);
    if (!pattern.ends_with('*')) return sysctl == pattern;
    return sysctl.starts_with(pattern.substr(0, pattern.size() - 1));
  });
}

// Mirrors managerImpl.Admit in pkg/kubelet/eviction/eviction_manager.go.
bool IsKeptOutByPressure(const NodeModel& model, const Demand& demand) {
  const std::vector<std::string>& pressures = model.node().pressures;
  if (pressures.empty() || demand.pod->Critical()) return false;
  const bool of_memory_only = pressures.size() == 1 && pressures.front() == "MemoryPressure";
  if (!of_memory_only) return true;
  const kube::Taint taint{.key = "node.kubernetes.io/memory-pressure", .effect = kube::kNoSchedule};
  return demand.qos == kube::QosClass::kBestEffort && !Tolerates(demand, taint);
}

// Mirrors rejectPodAdmissionBasedOnOSSelector and rejectPodAdmissionBasedOnOSField in predicate.go.
std::optional<Rejection> WrongOperatingSystem(const NodeModel& model, const Demand& demand) {
  const StringMap& node_labels = model.node().labels;
  const auto node_label = node_labels.find(kube::kOsLabel);
  const std::string_view system = node_label == node_labels.end() ? "linux" : std::string_view(node_label->second);
  const auto pod_label = demand.pod->labels.find(kube::kOsLabel);
  if (pod_label != demand.pod->labels.end() && pod_label->second != system) {
    return Rejection{"PodOSSelectorNodeLabelDoesNotMatch",
                     "Failed to admit pod as the `kubernetes.io/os` label doesn't match node label"};
  }
  const std::string& wanted = demand.constraints->operating_system;
  if (!wanted.empty() && wanted != system)
    return Rejection{"PodOSNotSupported", "Failed to admit pod as the OS field doesn't match node OS"};
  return std::nullopt;
}

// Mirrors InsufficientResourceError in predicate.go.
struct Insufficiency {
  std::string resource;
  int64_t requested = 0;
  int64_t used = 0;
  int64_t capacity = 0;
};

Rejection RejectionFor(const Insufficiency& lack) {
  return {"OutOf" + lack.resource,
          fmt::format("Node didn't have enough resource: {}, requested: {}, used: {}, capacity: {}", lack.resource,
                      lack.requested, lack.used, lack.capacity)};
}

// Once a pod has been given devices, the kubelet takes the Node to have at least all that it has given out. So it
// admits the pod while its Node lags behind a plugin, or counts out a device that is unhealthy and held. Mirrors
// sanitizeNodeAllocatable in pkg/kubelet/cm/devicemanager/manager.go.
int64_t DevicesGivenOut(const Managers& managers, const Demand& demand, const Verdict& verdict,
                        const std::string& name) {
  const size_t resource = DeviceResourceOf(managers, name);
  const bool got_devices = !demand.of_managers.pool &&
                           std::ranges::any_of(verdict.admission.held.devices, [](int64_t count) { return count > 0; });
  if (!got_devices || resource == managers.device_resources.size()) return 0;
  int64_t given = managers.device_resources[resource].in_service;
  for (size_t group = 0; group < managers.device_groups.size(); ++group) {
    if (managers.device_groups[group].resource == resource) given -= verdict.free_after.devices[group];
  }
  return given;
}

// Mirrors the part of generalFilter in predicate.go that counts resources.
std::optional<Insufficiency> FirstInsufficiency(const NodeModel& model, const NodeState& state, const Demand& demand,
                                                const Verdict& verdict) {
  for (size_t i = 0; i < model.resources.size(); ++i) {
    const NodeResource& resource = model.resources[i];
    // The kubelet is never stricter than the scheduler.
    if (!resource.by_kubelet || !IsShort(model, state, demand, i)) continue;
    const int64_t used = state.requested[i] - (state.deferred.empty() ? 0 : state.deferred[i]);
    const int64_t capacity =
        std::max(resource.allocatable, DevicesGivenOut(model.managers, demand, verdict, resource.name));
    if (demand.requests[i] > capacity - used)
      return Insufficiency{
          .resource = resource.name, .requested = demand.requests[i], .used = used, .capacity = capacity};
  }
  // As in removeMissingExtendedResources, one that the node has never heard of is ignored.
  for (const auto& [name, amount] : demand.lacking) {
    if (!kube::IsExtended(name)) return Insufficiency{.resource = name, .requested = amount.Value()};
  }
  return std::nullopt;
}

// Mirrors the rest of generalFilter.
std::optional<Rejection> FailedPredicate(const NodeModel& model, const NodeState& state, const Demand& demand) {
  const auto failed = [](Filter filter, const char* message) {
    return Rejection{std::string(NameOf(filter)), fmt::format("Predicate {} failed: {}", NameOf(filter), message)};
  };
  const kube::Constraints& constraints = *demand.constraints;
  if (model.cluster_known() && !SelectsNode(constraints, model.node()))
    return failed(Filter::kNodeAffinity, kNodeAffinityMessage);
  if (!constraints.node_name.empty() && constraints.node_name != model.name())
    return failed(Filter::kNodeName, kNodeNameMessage);
  if (PortConflict(state, demand)) return failed(Filter::kNodePorts, kNodePortsMessage);
  const bool is_static = !demand.pod->static_uid.empty();
  if (!is_static && !Untolerated(model.node().taints, demand, kube::kNoExecute).empty())
    return failed(Filter::kTaintToleration, "node(s) had taints that the pod didn't tolerate");
  return std::nullopt;
}

// Mirrors declaredFeaturesAdmitHandler.Admit in handlers.go.
std::optional<Rejection> UndeclaredFeatures(const NodeModel& model, const Demand& demand) {
  const std::vector<std::string> missing = MissingFeatures(model, demand);
  if (!model.features.declares_features || missing.empty()) return std::nullopt;
  return Rejection{"PodFeatureUnsupported",
                   fmt::format("Pod requires node features that are not available: {}", fmt::join(missing, ", "))};
}

// Mirrors Preemptable in pkg/kubelet/types/pod_update.go.
bool MayPreempt(const kube::Pod& critical, const kube::Pod& other) {
  return !other.Critical() || critical.priority > other.priority;
}

// Mirrors the first test of getPodsToPreempt in pkg/kubelet/preemption/preemption.go: would all of them be enough?
bool CanMakeRoom(const NodeModel& model, NodeState state, const Demand& demand, const Verdict& verdict) {
  for (const Resident& resident : model.residents) {
    const kube::Pod* other = resident.pod.get();
    const bool still_here = other != nullptr && std::ranges::count(state.pods, other) > 0;
    if (still_here && MayPreempt(*demand.pod, *other)) Remove(model, resident, state);
  }
  return !FirstInsufficiency(model, state, demand, verdict);
}

}  // namespace

std::optional<Rejection> RejectionBeforeAllocation(const NodeModel& model, const Demand& demand) {
  if (IsKeptOutByPressure(model, demand))
    return Rejection{"Evicted", fmt::format("The node had condition: [{}]. ", fmt::join(model.node().pressures, " "))};
  for (const std::string& written : demand.constraints->sysctls) {
    const std::string sysctl = WithDots(written);
    if (!IsSysctlAllowed(model, sysctl))
      return Rejection{"SysctlForbidden", fmt::format("forbidden sysctl: \"{}\" not allowlisted", sysctl)};
  }
  return std::nullopt;
}

PredicateResult CheckAfterAllocation(const NodeModel& model, const NodeState& state, const Demand& demand,
                                     const Verdict& verdict) {
  if (auto wrong = WrongOperatingSystem(model, demand)) return {.rejection = std::move(wrong)};
  const std::optional<Insufficiency> lack = FirstInsufficiency(model, state, demand, verdict);
  if (lack && !demand.pod->Critical()) return {.rejection = RejectionFor(*lack)};
  if (auto failed = FailedPredicate(model, state, demand)) return {.rejection = std::move(failed)};
  if (!lack) return {.rejection = UndeclaredFeatures(model, demand)};
  // Only resources stop a critical pod. Mirrors HandleAdmissionFailure in preemption.go.
  if (CanMakeRoom(model, state, demand, verdict))
    return {.rejection = UndeclaredFeatures(model, demand), .preempts = true};
  return {.rejection = Rejection{"UnexpectedAdmissionError",
                                 "Unexpected error while attempting to recover from admission failure: preemption: "
                                 "error finding a set of pods to preempt"}};
}

}  // namespace estimator
