#include "extender/judge/counted_admission.h"

#include <algorithm>
#include <array>
#include <bitset>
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
  void RaiseTo(const Amounts& other) {
    cpus = std::max(cpus, other.cpus);
    std::ranges::transform(memory, other.memory, memory.begin(), std::ranges::max);
  }
  void Take(const Amounts& wanted) {
    cpus -= wanted.cpus;
    std::ranges::transform(memory, wanted.memory, memory.begin(), std::minus());
  }
};

// What one container, or a whole pod, asks of the NUMA node to which it is aligned.
struct Wanted {
  Amounts peak;     // The most at any one time.
  Amounts lasting;  // Once the init containers have ended.
  bool has_lasting_memory = false;
};

Wanted WantedBy(std::span<const ContainerRequest> containers) {
  Wanted wanted;
  for (const ContainerRequest& container : containers) {
    Amounts running = wanted.lasting;
    running.cpus += static_cast<int64_t>(container.cpus);
    for (const estimator::ResourceAmount& one : container.memory)
      running.memory[one.index] = estimator::AddAmount(running.memory[one.index], one.amount);
    wanted.peak.RaiseTo(running);
    if (container.is_init) continue;
    wanted.lasting = running;
    wanted.has_lasting_memory = wanted.has_lasting_memory || !container.memory.empty();
  }
  return wanted;
}

// In pod scope the memory manager aligns only the types that an app container asks for.
bool AppsAskForEachMemoryType(const PodRequest& pod) {
  std::bitset<kMostMemoryTypes> of_any;
  std::bitset<kMostMemoryTypes> of_apps;
  for (const ContainerRequest& container : pod.containers) {
    for (const estimator::ResourceAmount& one : container.memory) {
      of_any.set(one.index);
      if (container.is_app) of_apps.set(one.index);
    }
  }
  return of_any == of_apps;
}

// CPUs that an init container has had tie each later container with CPUs to their NUMA node, until all are reused.
class Tie {
 public:
  // Where such a container goes, given the lowest node with room. Nothing if that depends on the CPUs picked.
  std::optional<size_t> Apply(size_t lowest) const {
    if (!node_ || lowest == *node_) return lowest;
    return is_certain_ ? node_ : std::nullopt;
  }

  void NoteCpus(size_t node, bool of_init_container) {
    if (of_init_container) node_ = node;
    is_certain_ = of_init_container;
  }

 private:
  std::optional<size_t> node_;
  bool is_certain_ = false;
};

Amounts FreeOn(size_t node, const Managers& managers, const FreeResources& free) {
  Amounts amounts{.cpus = static_cast<int64_t>(free.cpus.CountCommon(managers.numa_cpus[node]))};
  for (size_t type = 0; managers.static_memory && type < managers.memory_types.size(); ++type)
    amounts.memory[type] = free.memory[managers.MemoryIndex(type, node)];
  return amounts;
}

bool IsCountable(const ContainerRequest& container) {
  return container.devices.empty() && container.unpinnable.empty() && !container.pins_nothing;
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

bool CanBeCounted(const Managers& managers, const PodRequest& pod, const FreeResources& free) {
  return managers.nodes() <= kMostNumaNodes && managers.memory_types.size() <= kMostMemoryTypes && !pod.at_pod_level &&
         std::ranges::all_of(pod.containers, IsCountable) && TakesLowestNumaNode(managers, free) &&
         PassesFullCoresCheck(managers, pod, free) && (!managers.pod_scope || AppsAskForEachMemoryType(pod));
}

}  // namespace

std::optional<CountedAdmission> AdmitByCounting(const Managers& managers, const PodRequest& pod,
                                                const FreeResources& free) {
  if (!CanBeCounted(managers, pod, free)) return std::nullopt;

  std::array<Amounts, kMostNumaNodes> storage;
  const std::span left(storage.data(), managers.nodes());
  for (size_t node = 0; node < left.size(); ++node) left[node] = FreeOn(node, managers, free);

  // What an init container has had can be reused, so only the others take from `left`.
  Footprint footprint;
  Tie tie;
  const size_t aligned_at_once = managers.pod_scope ? pod.containers.size() : 1;
  for (size_t first = 0; first < pod.containers.size(); first += aligned_at_once) {
    const auto containers = std::span(pod.containers).subspan(first, aligned_at_once);
    if (std::ranges::all_of(containers, &ContainerRequest::empty)) continue;
    const Wanted wanted = WantedBy(containers);
    const int64_t cpus = wanted.peak.cpus;
    const auto lowest = std::ranges::find_if(left, [&](const Amounts& here) { return here.Covers(wanted.peak); });
    if (lowest == left.end()) {
      const bool cpus_lack = std::ranges::max_element(left, {}, &Amounts::cpus)->cpus < cpus;
      if (!cpus_lack || !InsistsOnOneNumaNode(managers, cpus)) return std::nullopt;
      return CountedAdmission{.cpus_lacking = cpus};
    }
    std::optional place = static_cast<size_t>(lowest - left.begin());
    if (cpus > 0) place = tie.Apply(*place);
    if (!place || !left[*place].Covers(wanted.peak)) return std::nullopt;
    if (cpus > 0) tie.NoteCpus(*place, containers.front().is_init);
    left[*place].Take(wanted.lasting);
    footprint.cpus += wanted.lasting.cpus;
    if (cpus > 0) footprint.of_cpus |= estimator::Bit(*place);
    if (cpus > 0 || wanted.has_lasting_memory) footprint.of_all |= estimator::Bit(*place);
  }
  for (const size_t node : estimator::NodesIn(footprint.of_cpus)) footprint.cpus_left_there += left[node].cpus;
  return CountedAdmission{.footprint = footprint};
}

}  // namespace extender
