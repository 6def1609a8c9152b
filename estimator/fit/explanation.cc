#include "estimator/fit/explanation.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>

#include "estimator/node/kubelet_model.h"

namespace estimator {
namespace {

constexpr size_t kHoldersNamed = 20;
constexpr int64_t kMilli = 1000;

// A row, with the way to tell how much of it a pod holds on some nodes.
struct Pinned {
  NumaRow row;
  std::function<int64_t(const PodAllocation&, Mask)> held;
};

int64_t DevicesHeld(const Managers& managers, size_t resource, const PodAllocation& held, Mask nodes) {
  int64_t sum = 0;
  for (size_t i = 0; i < held.devices.size(); ++i) {
    const DeviceGroup& lot = managers.device_groups[i];
    sum += lot.resource == resource && (lot.nodes & nodes) != 0 ? held.devices[i] : 0;
  }
  return sum;
}

std::vector<Pinned> PinnedRows(const Managers& managers, const ContainerRequest& ask, const Availability& available) {
  std::vector<Pinned> rows;
  if (ask.cpus > 0) {
    rows.push_back({{kube::kCpu, static_cast<int64_t>(ask.cpus) * kMilli, available.cpus},
                    [&managers](const PodAllocation& held, Mask nodes) {
                      size_t count = 0;
                      for (; nodes != 0; nodes &= nodes - 1)
                        count += held.cpus.CountCommon(managers.numa_cpus[Lowest(nodes)]);
                      return static_cast<int64_t>(count) * kMilli;
                    }});
    for (int64_t& free : rows.back().row.free) free *= kMilli;
  }
  for (const ResourceAmount& wanted : ask.memory) {
    rows.push_back({{managers.memory_types[wanted.index], wanted.amount, available.memory[wanted.index]},
                    [wanted](const PodAllocation& held, Mask nodes) {
                      int64_t sum = 0;
                      for (const PinnedMemory& block : held.memory)
                        sum += block.type == wanted.index && (block.nodes & nodes) != 0 ? block.bytes : 0;
                      return sum;
                    }});
  }
  for (const ResourceAmount& wanted : ask.devices) {
    if (!managers.device_resources[wanted.index].has_topology) continue;
    rows.push_back({{managers.device_resources[wanted.index].name, wanted.amount, available.devices[wanted.index]},
                    [&managers, wanted](const PodAllocation& held, Mask nodes) {
                      return DevicesHeld(managers, wanted.index, held, nodes);
                    }});
  }
  return rows;
}

class Explainer {
 public:
  Explainer(const NodeModel& model, std::span<const Resident> newcomers) : model_(model), newcomers_(newcomers) {}

  void OnTheNode(const NodeState& state, const Demand& demand) {
    for (size_t i = 0; i < model_.resources.size(); ++i) {
      if (!IsShort(model_, state, demand, i)) continue;
      const NodeResource& resource = model_.resources[i];
      Add({resource.name, std::nullopt, demand.requests[i],
           std::max<int64_t>(resource.allocatable - state.requested[i], 0)},
          [i](const Resident& resident) { return resident.requests[i]; });
    }
    for (const auto& [resource, amount] : demand.lacking)
      result.shortages.push_back({resource, std::nullopt, ToAmount(resource, amount)});
  }

  void OnNumaNodes(const Pinned& pinned, bool by_node) {
    const Managers& managers = model_.managers;
    const NumaRow& row = pinned.row;
    const auto add = [&](std::optional<topology::NumaId> id, Mask nodes, int64_t free) {
      if (free < row.wanted)
        Add({row.resource, id, row.wanted, free},
            [&](const Resident& resident) { return pinned.held(resident.held, nodes); });
    };
    if (std::ranges::count(result.shortages, row.resource, &Shortage::resource) == 0) {
      add(std::nullopt, managers.topology.all_nodes, std::reduce(row.free.begin(), row.free.end()));
    }
    for (size_t node = 0; by_node && node < managers.nodes(); ++node) {
      if (row.resource != kube::kCpu || !managers.numa_cpus[node].empty())
        add(managers.numa_ids[node], Bit(node), row.free[node]);
    }
  }

  Explanation result;

 private:
  template <typename AmountOf>
  void Add(Shortage shortage, const AmountOf& amount_of) {
    std::vector<std::pair<int64_t, const std::string*>> shares;
    for (const std::span<const Resident> residents : {std::span(model_.residents), newcomers_}) {
      for (const Resident& resident : residents) {
        const int64_t amount = amount_of(resident);
        if (amount == 0) continue;
        // Replicas that were just placed stand together, under one name.
        if (shares.empty() || *shares.back().second != resident.name) shares.emplace_back(0, &resident.name);
        shares.back().first += amount;
      }
    }
    const size_t named = std::min(shares.size(), kHoldersNamed);
    std::ranges::partial_sort(
        shares, shares.begin() + static_cast<std::ptrdiff_t>(named),
        [](const auto& a, const auto& b) { return std::tie(b.first, *a.second) < std::tie(a.first, *b.second); });
    for (size_t i = 0; i < named; ++i) shortage.holders.push_back({*shares[i].second, shares[i].first});
    shortage.more_holders = shares.size() - named;
    result.shortages.push_back(std::move(shortage));
  }

  const NodeModel& model_;
  std::span<const Resident> newcomers_;
};

void NoteGroups(const Managers& managers, const FreeResources& stock, const Explanation& explanation,
                std::vector<std::string>& notes) {
  for (size_t node = 0; node < managers.nodes(); ++node) {
    const Mask group = stock.groups[node].nodes;
    if (Width(group) > 1 && Lowest(group) == node) {
      notes.push_back(fmt::format("the NUMA nodes {} hold memory as a group, and give more only as that same group",
                                  fmt::join(IdsOf(managers, group), ",")));
    }
  }
  const auto spans = [](const NumaRow& row) {
    return kube::IsMeasuredInBytes(row.resource) && row.wanted > std::ranges::max(row.free);
  };
  const auto alone = [](const FreeResources::MemoryGroup& group) {
    return group.assignments > 0 && Width(group.nodes) == 1;
  };
  if (managers.topology.policy != Policy::kSingleNumaNode && std::ranges::any_of(explanation.table, spans) &&
      std::ranges::any_of(stock.groups, alone)) {
    notes.emplace_back("a NUMA node that holds memory for a pod on its own cannot share in memory that spans nodes");
  }
}

}  // namespace

Explanation Explain(const NodeModel& model, const NodeState& state, std::span<const Resident> newcomers,
                    const Demand& demand, const Verdict& verdict) {
  const Managers& managers = model.managers;
  const auto& refusal = verdict.admission.rejection;
  const bool misaligned = refusal && refusal->reason == "TopologyAffinityError";
  const bool of_container = refusal && !(misaligned && managers.pod_scope);
  const size_t culprit = of_container ? verdict.admission.containers.size() : 0;
  const ContainerRequest ask = of_container ? demand.ask.containers[culprit] : demand.ask.Combined();
  Effort effort(kEffortForOnePod);
  Explainer explainer(model, newcomers);
  Explanation& result = explainer.result;
  if (of_container) result.container = demand.pod->containers[culprit].name;
  explainer.OnTheNode(state, demand);
  for (Pinned& pinned : PinnedRows(managers, ask, AvailableTo(managers, demand.ask, culprit, state.stock, effort))) {
    if (refusal) explainer.OnNumaNodes(pinned, misaligned || kube::IsMeasuredInBytes(pinned.row.resource));
    result.table.push_back(std::move(pinned.row));
  }
  if (misaligned) {
    result.notes.push_back(
        fmt::format(managers.topology.policy == Policy::kSingleNumaNode
                        ? fmt::runtime("single-numa-node needs all that the {} wants on one NUMA node")
                        : fmt::runtime("restricted needs all that the {} wants on the same NUMA nodes, and each "
                                       "resource on as few as could hold it if they were empty"),
                    managers.pod_scope ? "pod" : "container"));
  }
  if (refusal && culprit > 0)
    result.notes.emplace_back(
        "the containers before it have taken their share, and it must stay on the NUMA nodes of any init container's "
        "CPUs or devices");
  if (refusal && !ask.memory.empty()) NoteGroups(managers, state.stock, result, result.notes);
  return std::move(result);
}

std::optional<std::string> CrossSwitchWarning(const NodeModel& model, const Demand& demand, const Verdict& verdict) {
  if (model.free_devices.empty()) return std::nullopt;
  Mask nodes = 0;
  for (const ContainerAllocation& grant : verdict.admission.containers) nodes |= grant.aligned_to;
  const ContainerRequest ask = demand.ask.Combined();
  std::map<topology::DeviceKind, std::map<std::string, const topology::PciDevice*>> by_switch;
  for (const LocatedDevice& device : model.free_devices) {
    const bool wanted = std::ranges::any_of(
        ask.devices, [&](const ResourceAmount& one) { return one.index == device.resource && one.amount > 0; });
    if (wanted && (nodes == 0 || device.nodes == 0 || (device.nodes & nodes) != 0))
      by_switch[device.pci->kind].emplace(device.pci->pcie_switch, device.pci);
  }
  const auto& gpus = by_switch[topology::DeviceKind::kGpu];
  const auto& nics = by_switch[topology::DeviceKind::kNic];
  if (gpus.empty() || nics.empty() ||
      std::ranges::any_of(gpus, [&](const auto& gpu) { return nics.contains(gpu.first); }))
    return std::nullopt;
  const auto place = [](const topology::PciDevice& pci) {
    return pci.name + " is behind " + (pci.pcie_switch.empty() ? "none" : pci.pcie_switch);
  };
  return fmt::format("no free GPU and NIC share a PCIe switch, so their traffic crosses the CPU: GPU {}, and NIC {}",
                     place(*gpus.begin()->second), place(*nics.begin()->second));
}

}  // namespace estimator
