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

}  // namespace

void ForgetAllocatable(cnr::Report& report) {
  report.resources.allocatable.emplace();
  ForgetAllocatableOfZones(report.zones);
}

void HidePolicyIfNumaIdsHaveGaps(cnr::Report& report) {
  const topology::NumaSet ids = NumaIdsUnderSockets(report.zones);
  const std::string policy = report.topology_policy.value_or("None");
  if (!HasGaps(ids) || policy == "None") return;
  report.topology_policy = "None";
  report.properties["topology_policy"] = {.values = {policy}};
  const std::string message = fmt::format(
      "the policy is {}, but is published as None: Katalyst's scheduler crashes unless the "
      "NUMA ids under sockets are 0 to n-1, and here they are {}",
      policy, ids.ToString());
  cnr::SetCondition(report.conditions, "TopologyPolicyPublished",
                    {.status = "False", .reason = "SparseNumaIds", .message = message});
}

}  // namespace reporters
