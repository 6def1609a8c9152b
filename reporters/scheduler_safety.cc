#include "reporters/scheduler_safety.h"

#include <fmt/core.h>

#include <cstdint>
#include <string>

#include "base/text.h"
#include "cnr/conditions.h"
#include "topology/id_set.h"

namespace reporters {
namespace {

void ForgetAllocatableOfZones(cnr::Zones& zones) {
  for (auto& [id, zone] : zones) {
    if (id.type == cnr::kNumaZone || id.type == cnr::kL3Zone) zone.resources.allocatable.emplace();
    ForgetAllocatableOfZones(zone.children);
  }
}

topology::NumaSet NumaIdsUnderSockets(const cnr::Zones& zones) {
  topology::NumaSet ids;
  for (const auto& [root, socket] : zones) {
    if (root.type != cnr::kSocketZone) continue;
    for (const auto& [id, zone] : socket.children) {
      if (id.type == cnr::kNumaZone) ids.Insert(topology::NumaId{ParseInteger<uint16_t>(id.name).value_or(UINT16_MAX)});
    }
  }
  return ids;
}

bool HasGaps(const topology::NumaSet& ids) {
  unsigned expected = 0;
  for (const topology::NumaId id : ids) {
    if (id != topology::NumaId{expected}) return true;
    ++expected;
  }
  return false;
}

void ReplacePolicy(const PolicyHazard& hazard, cnr::Report& report) {
  const std::string policy = report.topology_policy.value_or("None");
  report.topology_policy = hazard.safe_policy;
  report.properties["topology_policy"] = {.values = {policy}};
  const std::string message =
      fmt::format("the policy is {}, but is published as {}: {}", policy, hazard.safe_policy, hazard.harm);
  cnr::SetCondition(report.conditions, "TopologyPolicyPublished",
                    {.status = "False", .reason = hazard.reason, .message = message});
}

}  // namespace

void ForgetAllocatable(cnr::Report& report) {
  report.resources.allocatable.emplace();
  ForgetAllocatableOfZones(report.zones);
}

void HidePolicyIfNumaIdsHaveGaps(cnr::Report& report) {
  const topology::NumaSet ids = NumaIdsUnderSockets(report.zones);
  if (!HasGaps(ids) || report.topology_policy.value_or("None") == "None") return;
  ReplacePolicy(
      {.safe_policy = "None",
       .reason = "SparseNumaIds",
       .harm = "Katalyst's scheduler crashes unless the NUMA ids under sockets are 0 to n-1, and here they are " +
               ids.ToString()},
      report);
}

std::optional<PolicyHazard> HazardOfPolicy(const cnr::Report& report, const snapshot::Snapshot& snapshot) {
  const std::string policy = report.topology_policy.value_or("None");
  if (!policy.starts_with("SingleNUMANode")) return std::nullopt;
  // Reserve charges a pod to every NUMA node until it shows as a consumer. Katalyst's allocator may yet make it one.
  const bool pins_nothing = snapshot.kubelet && !snapshot.kubelet->static_cpus && !snapshot.kubelet->static_memory;
  if (pins_nothing && !snapshot.has_katalyst_allocator) {
    return PolicyHazard{.safe_policy = "None",
                        .reason = "NothingIsPinned",
                        .harm =
                            "with the CPU and memory managers off, Katalyst's scheduler never forgets the pods that "
                            "it has placed here, and the node fills up for good"};
  }
  // podScopeScore passes an empty set of resources, and each strategy then divides by zero.
  if (policy != "SingleNUMANodePodLevel") return std::nullopt;
  return PolicyHazard{.safe_policy = "SingleNUMANodeContainerLevel",
                      .reason = "PodScope",
                      .harm = "Katalyst's scheduler crashes when it scores a node of the pod scope"};
}

void AvoidHazardOfPolicy(const snapshot::Snapshot& snapshot, cnr::Report& report) {
  if (const auto hazard = HazardOfPolicy(report, snapshot)) ReplacePolicy(*hazard, report);
}

}  // namespace reporters
