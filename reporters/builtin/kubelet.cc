// What the kubelet has to give in each zone, which pods hold it, and by which policy.
#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "cnr/layout.h"
#include "reporters/builtin/allocatable.h"
#include "reporters/builtin/reporter.h"

namespace reporters {
namespace {

using kube::Quantity;
using topology::Machine;
using topology::NumaId;
using topology::NumaNode;

// Mirrors GenerateTopologyPolicy in katalyst-api's pkg/utils/topology_policy.go.
std::string PolicyName(const kube::KubeletConfig& config) {
  static const cnr::Strings policies = {{"single-numa-node", "SingleNUMANode"},
                                        {"restricted", "Restricted"},
                                        {"best-effort", "BestEffort"},
                                        {"numeric", "Numeric"}};
  static const cnr::Strings scopes = {{"container", "ContainerLevel"}, {"pod", "PodLevel"}};
  const auto policy = policies.find(config.topology_policy);
  const auto scope = scopes.find(config.topology_scope);
  return policy == policies.end() || scope == scopes.end() ? "None" : policy->second + scope->second;
}

cnr::Condition ConfigCondition(const snapshot::Snapshot& snapshot) {
  const auto& config = snapshot.kubelet_config;
  if (!config) {
    return {.status = "Unknown",
            .reason = "NotFound",
            .message = "the topology policy is unknown, and stays as it was, or None"};
  }
  if (config->confirmed)
    return {.status = "True", .reason = config->from_configz ? "ReadFromKubelet" : "SetInSettings"};
  const std::string why = snapshot.configz_problem.empty() ? "" : ": " + snapshot.configz_problem.Text();
  return {.status = "False",
          .reason = "Unconfirmed",
          .message = fmt::format("read from {}, but the running kubelet may differ{}", config->origin, why)};
}

// What one pod holds, under the name by which the CNR lists it.
struct Allocation {
  std::string consumer;
  kube::Holding holding;
};

// Writes the kubelet's state into the NUMA and cache zones of a report.
class ZoneFiller {
 public:
  ZoneFiller(const snapshot::Snapshot& snapshot, const kube::KubeletState& state, cnr::Report& report)
      : machine_(*snapshot.machine), state_(state), unassigned_(state.memory) {
    const topology::CpuSet reserved = ReservedCpus(snapshot, state);
    const ResourcesByNuma allocatable = AllocatableByNuma(snapshot, state);
    for (const NumaNode& node : machine_.numa_nodes) {
      cnr::Zone& zone = cnr::NumaZone(report.zones, machine_, node);
      numa_[node.id] = &zone;
      zone.resources.capacity = kube::CapacityOf(node);
      zone.resources.allocatable = allocatable.at(node.id);
      cpu_zones_.emplace_back(node.cpus, &zone);
      if (const auto here = reserved & node.cpus; !here.empty()) zone.attributes["reserved_cpu_list"] = here.ToString();
      AddCaches(node, reserved, zone);
    }
  }

  // Returns the node's totals, which include the devices that belong to no zone.
  cnr::Resources Fill() {
    AddDevices(state_.healthy_devices, Quantity::Count(1));
    AddDevices(state_.unhealthy_devices, Quantity());
    std::vector<Allocation> allocations;
    allocations.reserve(state_.holders.size());
    for (const kube::Holder& holder : state_.holders)
      allocations.push_back({.consumer = cnr::ConsumerName(holder.pod.name_space, holder.pod.name, holder.uid),
                             .holding = kube::TotalOf(holder)});
    AllocateMemory(allocations);
    for (const Allocation& allocation : allocations) AllocateCpusAndDevices(allocation);
    WithholdOwnerlessMemory();
    cnr::Resources total = nowhere_.resources;
    for (const auto& [id, zone] : numa_) cnr::AddTo(total, zone->resources);
    return total;
  }

 private:
  void AddCaches(const NumaNode& node, const topology::CpuSet& reserved, cnr::Zone& numa_zone) {
    for (const auto& cache : machine_.l3_groups) {
      const topology::CpuSet cpus = cache.cpus & node.cpus;
      if (cpus.empty()) continue;
      cnr::Zone& zone = cnr::L3Zone(numa_zone, cache);
      zone.resources.capacity = cnr::CpuCount(cpus.size());
      zone.resources.allocatable = cnr::CpuCount((cpus - reserved - state_.ownerless_cpus).size());
      // The API server's time for a write grows with the object, so a NUMA node's list is not repeated whole.
      if (cpus != node.cpus) cpu_zones_.emplace_back(cpus, &zone);
    }
  }

  // A device on several nodes counts once, on the lowest that exists.
  cnr::Zone& ZoneOf(const topology::NumaSet& nodes) {
    for (const NumaId id : nodes) {
      if (const auto zone = numa_.find(id); zone != numa_.end()) return *zone->second;
    }
    return nowhere_;
  }

  void AddDevices(const kube::DeviceMap& devices, const Quantity& allocatable) {
    for (const auto& [device, nodes] : devices) {
      cnr::Resources one;
      one.capacity = kube::ResourceList{{device.resource, Quantity::Count(1)}};
      one.allocatable = kube::ResourceList{{device.resource, allocatable}};
      cnr::AddTo(ZoneOf(nodes).resources, one);
    }
  }

  void AllocateCpusAndDevices(const Allocation& allocation) {
    for (const auto& [cpus, zone] : cpu_zones_) {
      if (const size_t held = cpus.CountCommon(allocation.holding.cpus); held > 0)
        kube::AddTo(zone->allocations[allocation.consumer], cnr::CpuCount(held));
    }
    for (const auto& [device, nodes] : allocation.holding.devices) {
      ZoneOf(nodes).allocations[allocation.consumer][device.resource] += Quantity::Count(1);
    }
  }

  // Blocks on one node first: what is left of each node's use then belongs to the blocks that span several.
  void AllocateMemory(const std::vector<Allocation>& allocations) {
    for (const auto& [consumer, holding] : allocations) {
      for (const kube::MemoryBlock& block : holding.memory) {
        if (block.nodes.size() == 1) AllocateBlock(consumer, block);
      }
    }
    for (const auto& [consumer, holding] : allocations) {
      for (const kube::MemoryBlock& block : holding.memory) {
        if (block.nodes.size() > 1) AllocateBlock(consumer, block);
      }
    }
  }

  void AllocateBlock(const std::string& consumer, const kube::MemoryBlock& block) {
    for (const kube::MemoryPart& part : kube::SplitOverNodes(block, unassigned_)) {
      if (part.size > 0) ZoneOf({part.node}).allocations[consumer][block.resource] += Quantity::Bytes(part.size);
      unassigned_[part.node].pools[block.resource].used -= part.size;
    }
  }

  // What the manager counts as used, but no pod accounts for, is not free.
  void WithholdOwnerlessMemory() {
    for (const auto& [id, node] : unassigned_) {
      auto& allocatable = ZoneOf({id}).resources.allocatable;
      for (const auto& [resource, pool] : node.pools) {
        if (pool.used <= 0 || !allocatable || !allocatable->contains(resource)) continue;
        Quantity& amount = allocatable->at(resource);
        amount -= std::min(amount, Quantity::Bytes(pool.used));
      }
    }
  }

  const Machine& machine_;
  const kube::KubeletState& state_;
  kube::MemoryBooks unassigned_;  // Their use, less the blocks that have been allocated so far.
  std::map<NumaId, cnr::Zone*> numa_;
  std::vector<std::pair<topology::CpuSet, cnr::Zone*>> cpu_zones_;  // NUMA nodes and caches.
  cnr::Zone nowhere_;                                               // Takes what is on no NUMA node of this machine.
};

// Where the kubelet has pinned such a pod too, the larger amount counts.
void AddKatalystAllocations(const snapshot::Snapshot& snapshot, cnr::Zones& zones) {
  for (const auto& pod : snapshot.pods) {
    const auto allocation = snapshot.katalyst.find(pod->uid);
    if (allocation == snapshot.katalyst.end()) continue;
    const std::string consumer = cnr::ConsumerName(pod->name_space, pod->name, pod->uid);
    for (const auto& [id, amounts] : allocation->second) {
      if (const NumaNode* node = snapshot.machine->FindNuma(id))
        kube::RaiseTo(cnr::NumaZone(zones, *snapshot.machine, *node).allocations[consumer], amounts);
    }
  }
}

}  // namespace

cnr::Report ReportKubelet(const snapshot::Snapshot& snapshot) {
  cnr::Report report;
  if (!snapshot.HasKubelet()) return report;
  if (!snapshot.kubelet) FailUnavailable("what pods hold is unknown until the kubelet has been read");
  report.resources = ZoneFiller(snapshot, *snapshot.kubelet, report).Fill();
  AddKatalystAllocations(snapshot, report.zones);
  if (snapshot.kubelet_config) report.topology_policy = PolicyName(*snapshot.kubelet_config);
  report.conditions["KubeletConfigConfirmed"] = ConfigCondition(snapshot);
  if (const std::string doubt = kube::DoubtAboutStateFiles(*snapshot.kubelet); !doubt.empty())
    report.conditions["AllocationsComplete"] = {.status = "Unknown", .reason = "NewerStateFiles", .message = doubt};
  if (const std::string hidden = snapshot::PinnedUnseen(snapshot); !hidden.empty()) {
    report.conditions["AllocationsComplete"] = {.status = "False", .reason = "PinnedByKatalyst", .message = hidden};
    // The stored zones may still have what it said before it failed, or before the agent restarted.
    report.allocations_unknown = snapshot.has_katalyst_allocator && !snapshot.katalyst_problem.empty();
  }
  return report;
}

// What pods hold comes from the kubelet and from Katalyst. The pods themselves show only in the condition
// AllocationsComplete.
bool PodsAffectKubeletReport(const snapshot::Snapshot& before, const snapshot::Snapshot& after) {
  return snapshot::PinnedUnseen(before) != snapshot::PinnedUnseen(after);
}

}  // namespace reporters
