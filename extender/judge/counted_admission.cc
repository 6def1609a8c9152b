#include "extender/judge/counted_admission.h"

#include <algorithm>
#include <array>
#include <span>

namespace extender {
namespace {

using estimator::ContainerRequest;
using estimator::FreeResources;
using estimator::Managers;
using estimator::PodRequest;
using estimator::Policy;

constexpr size_t kMostNumaNodes = 16;
constexpr size_t kMostMemoryTypes = 6;

struct Amounts {
  int64_t cpus = 0;
  std::array<int64_t, kMostMemoryTypes> memory{};

  bool Covers(const Amounts& wanted) const {
    return cpus >= wanted.cpus && std::ranges::equal(memory, wanted.memory, std::greater_equal());
  }
  void Take(const Amounts& wanted) {
    cpus -= wanted.cpus;
    std::ranges::transform(memory, wanted.memory, memory.begin(), std::minus());
  }
};

Amounts SumOf(std::span<const ContainerRequest> containers) {
  Amounts sum;
  for (const ContainerRequest& container : containers) {
    sum.cpus += static_cast<int64_t>(container.cpus);
    for (const estimator::ResourceAmount& wanted : container.memory)
      sum.memory[wanted.index] = estimator::AddAmount(sum.memory[wanted.index], wanted.amount);
  }
  return sum;
}

Amounts FreeOn(size_t node, const Managers& managers, const FreeResources& free) {
  Amounts amounts{.cpus = static_cast<int64_t>(free.cpus.CountCommon(managers.numa_cpus[node]))};
  for (size_t type = 0; managers.static_memory && type < managers.memory_types.size(); ++type)
    amounts.memory[type] = free.memory[managers.MemoryIndex(type, node)];
  return amounts;
}

bool IsCountable(const ContainerRequest& container) {
  return container.empty() ||
         (!container.is_init && container.devices.empty() && container.unpinnable.empty() && !container.pins_nothing);
}

bool TakesLowestNumaNode(const Managers& managers, const FreeResources& free) {
  const estimator::TopologyManager& topology = managers.topology;
  for (size_t node = 1; node < topology.distances.size(); ++node) {
    if (topology.distances[node][node] != topology.distances[0][0]) return false;
  }
  return topology.policy != Policy::kNone && !managers.cpu_options.by_socket &&
         std::ranges::none_of(free.groups, estimator::SpansNodes, &FreeResources::MemoryGroup::nodes);
}

bool PassesFullCoresCheck(const Managers& managers, const PodRequest& pod, const FreeResources& free) {
  if (!managers.cpu_options.full_cores_only) return true;
  size_t cpus = 0;
  for (const ContainerRequest& container : pod.containers) {
    if (container.cpus % managers.layout->threads_per_core() != 0) return false;
    cpus += container.cpus;
  }
  return cpus <= free.cpus.size() - free.cpus.CountCommon(managers.reserved_cores);
}

bool InsistsOnOneNumaNode(const Managers& managers, int64_t cpus) {
  const auto could_hold_them = [cpus](const estimator::Supply& installed) { return installed.amount >= cpus; };
  return managers.topology.policy == Policy::kSingleNumaNode ||
         (managers.topology.policy == Policy::kRestricted &&
          std::ranges::any_of(managers.installed_cpus, could_hold_them));
}

}  // namespace

std::optional<CountedAdmission> AdmitByCounting(const Managers& managers, const PodRequest& pod,
                                                const FreeResources& free) {
  if (managers.nodes() > kMostNumaNodes || managers.memory_types.size() > kMostMemoryTypes || pod.at_pod_level ||
      !std::ranges::all_of(pod.containers, IsCountable) || !TakesLowestNumaNode(managers, free) ||
      !PassesFullCoresCheck(managers, pod, free))
    return std::nullopt;

  std::array<Amounts, kMostNumaNodes> storage;
  const std::span left(storage.data(), managers.nodes());
  for (size_t node = 0; node < left.size(); ++node) left[node] = FreeOn(node, managers, free);

  Footprint footprint;
  const size_t aligned_at_once = managers.pod_scope ? pod.containers.size() : 1;
  for (size_t first = 0; first < pod.containers.size(); first += aligned_at_once) {
    const auto containers = std::span(pod.containers).subspan(first, aligned_at_once);
    if (std::ranges::all_of(containers, &ContainerRequest::empty)) continue;
    const Amounts wanted = SumOf(containers);
    const auto place = std::ranges::find_if(left, [&](const Amounts& here) { return here.Covers(wanted); });
    if (place == left.end()) {
      const bool cpus_lack = std::ranges::max_element(left, {}, &Amounts::cpus)->cpus < wanted.cpus;
      if (!cpus_lack || !InsistsOnOneNumaNode(managers, wanted.cpus)) return std::nullopt;
      return CountedAdmission{.cpus_lacking = wanted.cpus};
    }
    place->Take(wanted);
    const estimator::Mask node = estimator::Bit(static_cast<size_t>(place - left.begin()));
    footprint.cpus += wanted.cpus;
    footprint.of_all |= node;
    if (wanted.cpus > 0) footprint.of_cpus |= node;
  }
  for (const size_t node : estimator::NodesIn(footprint.of_cpus)) footprint.cpus_left_there += left[node].cpus;
  return CountedAdmission{.footprint = footprint};
}

}  // namespace extender
