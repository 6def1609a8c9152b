#include "estimator/fit/explanation.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "estimator/admission/pod_pool.h"
#include "estimator/node/kubelet_model.h"

namespace estimator {
namespace {

constexpr size_t kHoldersNamed = 20;

// A row, with the way to tell how much of its resource a pod holds on some NUMA nodes.
struct PinnedResource {
  NumaRow row;
  std::function<int64_t(const PodAllocation&, Mask)> held_on;
};

// A pod may ask for more CPUs than there are millicores in an integer.
template <typename Count>
int64_t Millicores(Count cpus) {
  return ToAmount(kube::kCpu, kube::Quantity::Count(static_cast<int64_t>(cpus)));
}

PinnedResource PinnedCpus(const Managers& managers, size_t wanted, const Availability& available) {
  PinnedResource pinned;
  pinned.row = {.resource = kube::kCpu, .wanted = Millicores(wanted), .free = available.cpus};
  for (int64_t& free : pinned.row.free) free = Millicores(free);
  pinned.held_on = [&managers](const PodAllocation& held, Mask nodes) {
    size_t count = 0;
    for (const size_t node : NodesIn(nodes)) count += held.cpus.CountCommon(managers.numa_cpus[node]);
    return count == 0 ? 0 : Millicores(count);
  };
  return pinned;
}

PinnedResource PinnedMemoryType(const Managers& managers, const ResourceAmount& wanted, const Availability& available) {
  const size_t type = wanted.index;
  PinnedResource pinned;
  pinned.row = {.resource = managers.memory_types[type], .wanted = wanted.amount, .free = available.memory[type]};
  pinned.held_on = [type](const PodAllocation& held, Mask nodes) {
    int64_t bytes = 0;
    for (const PinnedMemory& block : held.memory) {
      if (block.type == type && (block.nodes & nodes) != 0) bytes = AddAmount(bytes, block.bytes);
    }
    return bytes;
  };
  return pinned;
}

PinnedResource PinnedDevices(const Managers& managers, const ResourceAmount& wanted, const Availability& available) {
  const size_t resource = wanted.index;
  PinnedResource pinned;
  pinned.row = {.resource = managers.device_resources[resource].name,
                .wanted = wanted.amount,
                .free = available.devices[resource]};
  pinned.held_on = [&managers, resource](const PodAllocation& held, Mask nodes) {
    int64_t count = 0;
    for (size_t i = 0; i < held.devices.size(); ++i) {
      const DeviceGroup& group = managers.device_groups[i];
      if (group.resource == resource && (group.nodes & nodes) != 0) count += held.devices[i];
    }
    return count;
  };
  return pinned;
}

std::vector<PinnedResource> PinnedResources(const Managers& managers, const ContainerRequest& request,
                                            const Availability& available) {
  std::vector<PinnedResource> all;
  if (request.cpus > 0) all.push_back(PinnedCpus(managers, request.cpus, available));
  for (const ResourceAmount& wanted : request.memory) all.push_back(PinnedMemoryType(managers, wanted, available));
  for (const ResourceAmount& wanted : request.devices) {
    if (managers.device_resources[wanted.index].has_topology) all.push_back(PinnedDevices(managers, wanted, available));
  }
  return all;
}

// What the table is about: the container that was refused, unless the pod was as a whole.
struct Focus {
  bool of_container = false;
  size_t served = 0;  // The containers before it.
  ContainerRequest request;
  std::vector<PinnedResource> resources;
};

Focus FocusOf(const Managers& managers, const NodeState& state, const Demand& demand, const Verdict& verdict) {
  const std::optional<Rejection>& refusal = verdict.admission.rejection;
  const PodRequest& pod = demand.of_managers;
  Focus focus;
  focus.of_container = refusal && !pod.pool && !(refusal->reason == kTopologyAffinityError && managers.pod_scope);
  focus.served = focus.of_container ? verdict.admission.containers.size() : 0;
  focus.request = focus.of_container ? pod.containers[focus.served] : pod.Combined();
  Effort effort(kEffortForOnePod);
  focus.resources =
      PinnedResources(managers, focus.request, AvailableTo(managers, pod, focus.served, state.free, effort));
  return focus;
}

// Collects what is short, and who has it.
class ShortageList {
 public:
  ShortageList(const NodeModel& model, std::span<const Resident> newcomers) : model_(model), newcomers_(newcomers) {}

  void AddRequests(const NodeState& state, const Demand& demand) {
    for (size_t i = 0; i < model_.resources.size(); ++i) {
      if (!IsShort(model_, state, demand, i)) continue;
      Shortage shortage{
          .resource = model_.resources[i].name, .wanted = demand.requests[i], .free = Unrequested(model_, state, i)};
      Add(std::move(shortage), [i](const Resident& resident) { return resident.requests[i]; });
    }
    for (const auto& [resource, amount] : demand.lacking)
      shortages_.push_back({.resource = resource, .wanted = ToAmount(resource, amount)});
  }

  // Unless its requests are short already, which says the same.
  void AddOnAllNumaNodes(const PinnedResource& pinned) {
    if (std::ranges::count(shortages_, pinned.row.resource, &Shortage::resource) > 0) return;
    const int64_t free = std::reduce(pinned.row.free.begin(), pinned.row.free.end());
    AddIfShort(pinned, std::nullopt, model_.managers.topology.all_nodes, free);
  }

  void AddOnEachNumaNode(const PinnedResource& pinned) {
    const Managers& managers = model_.managers;
    for (size_t node = 0; node < managers.nodes(); ++node) {
      const bool never_has_any = pinned.row.resource == kube::kCpu && managers.numa_cpus[node].empty();
      if (!never_has_any) AddIfShort(pinned, managers.numa_ids[node], Bit(node), pinned.row.free[node]);
    }
  }

  std::vector<Shortage> Take() { return std::move(shortages_); }

 private:
  struct Holder {
    const std::string* name = nullptr;
    int64_t amount = 0;
  };

  void AddIfShort(const PinnedResource& pinned, std::optional<topology::NumaId> id, Mask nodes, int64_t free) {
    if (free >= pinned.row.wanted) return;
    Shortage shortage{.resource = pinned.row.resource, .numa_node = id, .wanted = pinned.row.wanted, .free = free};
    Add(std::move(shortage), [&](const Resident& resident) { return pinned.held_on(resident.held, nodes); });
  }

  void Add(Shortage shortage, const std::function<int64_t(const Resident&)>& amount_held) {
    std::vector<Holder> holders;
    for (const std::span<const Resident> residents : {std::span(model_.residents), newcomers_}) {
      for (const Resident& resident : residents) {
        const int64_t amount = amount_held(resident);
        if (amount == 0) continue;
        // Replicas that were just placed stand together, under one name.
        if (holders.empty() || *holders.back().name != resident.name) holders.push_back({.name = &resident.name});
        holders.back().amount = AddAmount(holders.back().amount, amount);
      }
    }
    const size_t named = std::min(holders.size(), kHoldersNamed);
    const auto larger_first = [](const Holder& a, const Holder& b) {
      return a.amount != b.amount ? a.amount > b.amount : *a.name < *b.name;
    };
    std::ranges::partial_sort(holders, holders.begin() + static_cast<std::ptrdiff_t>(named), larger_first);
    for (size_t i = 0; i < named; ++i) shortage.holders.push_back({*holders[i].name, holders[i].amount});
    shortage.more_holders = holders.size() - named;
    shortages_.push_back(std::move(shortage));
  }

  const NodeModel& model_;
  std::span<const Resident> newcomers_;
  std::vector<Shortage> shortages_;
};

// Then no single NUMA node is short of it, since none is asked for all of it.
bool MaySpan(const Managers& managers, const NumaRow& row) {
  return managers.topology.policy == Policy::kRestricted && WidthOf(managers, row.resource, row.wanted) > 1;
}

std::string PolicyNote(const Managers& managers, const std::vector<RequestWidth>& widths) {
  const char* aligned = managers.pod_scope ? "pod" : "container";
  if (managers.topology.policy == Policy::kSingleNumaNode)
    return fmt::format("single-numa-node needs all that the {} wants on one NUMA node", aligned);
  if (WidthsDisagree(managers, widths)) {
    return fmt::format(
        "the resources disagree on how many NUMA nodes they need: {}. Under restricted, a {} is admitted only if they "
        "agree",
        WidthsText(widths), aligned);
  }
  const int width = widths.empty() ? 1 : std::ranges::max(widths, {}, &RequestWidth::width).width;
  if (std::cmp_greater(width, managers.nodes()))
    return fmt::format("the {} wants more than the whole node has", aligned);
  if (width > 1 && std::cmp_equal(width, managers.nodes()))
    return fmt::format("the {} needs every NUMA node, so restricted admits it only if each resource spans them all",
                       aligned);
  const std::string nodes = width == 1 ? "one NUMA node" : fmt::format("{} NUMA nodes", width);
  return fmt::format("the {} would fit on {} if the node were empty, so restricted admits it on no more than that",
                     aligned, nodes);
}

// A misspelt name is the likeliest cause.
void AddLackingResourceNotes(const NodeModel& model, const Demand& demand, Explanation& explanation) {
  for (const auto& [lacking, amount] : demand.lacking) {
    const bool is_hugepages = kube::IsHugepages(lacking);
    std::vector<std::string> names;
    for (const NodeResource& resource : model.resources) {
      const bool is_alike = is_hugepages ? kube::IsHugepages(resource.name) : kube::IsExtended(resource.name);
      if (is_alike && resource.allocatable > 0) names.push_back(resource.name);
    }
    explanation.notes.push_back(
        names.empty()
            ? fmt::format("the node has no {}, nor any other {}", lacking, is_hugepages ? "hugepages" : "device")
            : fmt::format("the node has no {}, but it has {}", lacking, fmt::join(names, ", ")));
  }
}

void AddMemoryGroupNotes(const Managers& managers, const FreeResources& free, Explanation& explanation) {
  for (size_t node = 0; node < managers.nodes(); ++node) {
    const Mask group = free.groups[node].nodes;
    if (Width(group) < 2 || Lowest(group) != node) continue;
    explanation.notes.push_back(
        fmt::format("the NUMA nodes {} hold a pod's memory together, so further memory there must span the same nodes",
                    fmt::join(IdsOf(managers, group), ",")));
  }
  const auto must_span = [](const NumaRow& row) {
    return kube::IsMeasuredInBytes(row.resource) && row.wanted > std::ranges::max(row.free);
  };
  const auto holds_alone = [](const FreeResources::MemoryGroup& group) {
    return group.assignments > 0 && Width(group.nodes) == 1;
  };
  if (managers.topology.policy != Policy::kSingleNumaNode && std::ranges::any_of(explanation.table, must_span) &&
      std::ranges::any_of(free.groups, holds_alone)) {
    explanation.notes.emplace_back(
        "the memory must span NUMA nodes, and cannot use one that already holds all of another pod's memory");
  }
}

}  // namespace

std::vector<NumaRow> NumaTable(const Managers& managers, const NodeState& state, const Demand& demand,
                               const Verdict& verdict) {
  std::vector<NumaRow> table;
  for (PinnedResource& pinned : FocusOf(managers, state, demand, verdict).resources)
    table.push_back(std::move(pinned.row));
  return table;
}

std::vector<RequestWidth> WidthsOf(const Managers& managers, const std::vector<NumaRow>& table) {
  std::vector<RequestWidth> widths;
  widths.reserve(table.size());
  for (const NumaRow& row : table)
    widths.push_back({row.resource, row.wanted, WidthOf(managers, row.resource, row.wanted)});
  ShareMemoryWidth(widths);
  return widths;
}

Explanation Explain(const NodeModel& model, const NodeState& state, std::span<const Resident> newcomers,
                    const Demand& demand, const Verdict& verdict) {
  const Managers& managers = model.managers;
  const std::optional<Rejection>& refusal = verdict.admission.rejection;  // The managers' own.
  const bool misaligned = refusal && refusal->reason == kTopologyAffinityError;
  auto [of_container, served, request, resources] = FocusOf(managers, state, demand, verdict);

  Explanation explanation;
  if (of_container) explanation.container = demand.pod->containers[served].name;
  ShortageList shortages(model, newcomers);
  shortages.AddRequests(state, demand);
  for (PinnedResource& pinned : resources) {
    if (refusal) shortages.AddOnAllNumaNodes(pinned);
    // The memory manager keeps to NUMA nodes under any policy.
    const bool is_kept_to_nodes = misaligned || (refusal && kube::IsMeasuredInBytes(pinned.row.resource));
    if (is_kept_to_nodes && !MaySpan(managers, pinned.row)) shortages.AddOnEachNumaNode(pinned);
    explanation.table.push_back(std::move(pinned.row));
  }
  explanation.shortages = shortages.Take();
  AddLackingResourceNotes(model, demand, explanation);

  const PodRequest& pod = demand.of_managers;
  if (refusal && pod.pool && (NoCpusToShare(pod) || NoMemoryToShare(managers, pod))) {
    explanation.notes.emplace_back(
        "the containers that get CPUs or memory of their own leave none of the pod's for its other containers");
  } else if (misaligned) {
    explanation.notes.push_back(PolicyNote(managers, WidthsOf(managers, request)));
  }
  if (served > 0) {
    explanation.notes.emplace_back(
        "the containers before it have taken their share, and it must stay on the NUMA nodes of any init container's "
        "CPUs or devices");
  }
  if (refusal && !request.memory.empty()) AddMemoryGroupNotes(managers, state.free, explanation);
  return explanation;
}

}  // namespace estimator
