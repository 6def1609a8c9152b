#include "estimator/fit/intent.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "estimator/node/kubelet_model.h"

namespace estimator {
namespace {

using Role = kube::Container::Role;

std::string TitleOf(const kube::Container& container) {
  if (container.role == Role::kApp) return "container " + container.name;
  return (container.role == Role::kInit ? "init container " : "sidecar ") + container.name;
}

// Such as "has no cpu limit". Empty if they would make a pod Guaranteed.
std::string WhyNotGuaranteed(const kube::RequestsAndLimits& resources) {
  for (const char* resource : {kube::kCpu, kube::kMemory}) {
    const kube::Quantity request = kube::AmountOf(resources.requests, resource);
    const kube::Quantity limit = kube::AmountOf(resources.limits, resource);
    if (limit.IsZero()) return fmt::format("has no {} limit", resource);
    if (request != limit)
      return fmt::format("has a {} request of {} and a limit of {}", resource, request.ToString(), limit.ToString());
  }
  return "";
}

kube::Quantity CpusOf(const kube::Container& container) {
  return kube::AmountOf(container.resources.requests, kube::kCpu);
}

// The one that does the pod's work, as far as a manifest tells.
const kube::Container& MainContainerOf(const kube::Pod& pod) {
  return *std::ranges::max_element(
      pod.containers, {}, [](const kube::Container& one) { return std::pair(one.role != Role::kInit, CpusOf(one)); });
}

std::string WhyNotPinned(const NodeModel& model, const Demand& demand) {
  const kube::Pod& pod = *demand.pod;
  if (!model.managers.static_cpus) return "the kubelet's cpuManagerPolicy is not static";
  if (pod.HasPodLevelResources() && !model.features.pod_level_managers)
    return "the pod has spec.resources, and this kubelet pins no such pod";
  const std::string_view qos = kube::ToString(demand.qos);
  if (pod.HasPodLevelResources() && demand.qos != kube::QosClass::kGuaranteed)
    return fmt::format("spec.resources {}, which makes the pod {}", WhyNotGuaranteed(*pod.pod_resources), qos);
  for (const kube::Container& container : pod.containers) {
    const std::string flaw = WhyNotGuaranteed(container.resources);
    if (!flaw.empty() && demand.qos != kube::QosClass::kGuaranteed)
      return fmt::format("{} {}, which makes the pod {}", TitleOf(container), flaw, qos);
  }
  const kube::Container& main = MainContainerOf(pod);
  if (const std::string flaw = WhyNotGuaranteed(main.resources); !flaw.empty())
    return fmt::format("{} {} of its own", TitleOf(main), flaw);
  return fmt::format("{} asks for {} CPUs, and only whole CPUs are pinned", TitleOf(main), CpusOf(main).ToString());
}

Mask NumaNodesOf(const Managers& managers, const topology::CpuSet& cpus) {
  Mask nodes = 0;
  for (size_t node = 0; node < managers.nodes(); ++node) {
    if (cpus.Overlaps(managers.numa_cpus[node])) nodes |= Bit(node);
  }
  return nodes;
}

// Empty if all that the container holds is on one NUMA node.
std::string HowItIsSplit(const Managers& managers, const kube::Container& container, const ContainerAllocation& given) {
  const Mask cpus = NumaNodesOf(managers, given.cpus);
  if (!SpansNodes(cpus | given.memory | given.devices)) return "";
  std::vector<std::string> parts;
  const auto add = [&](const char* what, Mask nodes, const char* joint) {
    if (nodes != 0) parts.push_back(fmt::format("{} on NUMA {}", what, fmt::join(IdsOf(managers, nodes), joint)));
  };
  add("CPUs", cpus, " and ");
  add("memory", given.memory, " and ");
  add("devices", given.devices, given.devices_at_random ? " or " : " and ");
  return fmt::format("{} has {}{}", TitleOf(container), fmt::join(parts, ", "),
                     given.devices_at_random ? ", as the kubelet picks them at random" : "");
}

bool IsAlignedIfLucky(const Managers& managers, const ContainerAllocation& given) {
  const Mask certain = NumaNodesOf(managers, given.cpus) | given.memory;
  return given.devices_at_random && !SpansNodes(certain) && (certain & ~given.devices) == 0;
}

}  // namespace

std::string Requirements::FirstUnmetBy(const Shortcomings& shortcomings) const {
  if (pinned && !shortcomings.not_pinned.empty()) return "pinned";
  return aligned && !shortcomings.not_aligned.empty() ? "aligned" : "";
}

Shortcomings ShortcomingsOf(const NodeModel& model, const Demand& demand, const Admission& admission) {
  Shortcomings found;
  const kube::Container& main = MainContainerOf(*demand.pod);
  bool is_pinned = false;
  for (size_t i = 0; i < admission.containers.size(); ++i) {
    const kube::Container& container = demand.pod->containers[i];
    const ContainerAllocation& given = admission.containers[i];
    if (container.role == Role::kInit) continue;
    if (&container == &main) is_pinned = !given.cpus.empty();
    if (found.is_split && !found.by_chance) continue;
    if (std::string how = HowItIsSplit(model.managers, container, given); !how.empty())
      found = {.not_aligned = std::move(how), .is_split = true, .by_chance = IsAlignedIfLucky(model.managers, given)};
  }
  if (is_pinned) return found;
  found.not_pinned = WhyNotPinned(model, demand);
  if (!found.is_split && model.managers.installed_cpus.size() > 1)
    found.not_aligned = "its CPUs are not pinned, so it may run on any NUMA node";
  return found;
}

bool SeemsMeantToBePinned(const kube::Pod& pod) {
  const auto has_fixed_cpus = [](const kube::RequestsAndLimits& resources) {
    const kube::Quantity limit = kube::AmountOf(resources.limits, kube::kCpu);
    return limit >= kube::Quantity::Count(1) && limit == kube::AmountOf(resources.requests, kube::kCpu);
  };
  return (pod.pod_resources && has_fixed_cpus(*pod.pod_resources)) ||
         std::ranges::any_of(pod.containers, [&](const kube::Container& container) {
           return container.role != Role::kInit && has_fixed_cpus(container.resources);
         });
}

}  // namespace estimator
