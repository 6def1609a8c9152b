#include "extender/judge/counted_admission.h"

#include <algorithm>
#include <array>
#include <bitset>
#include <span>

namespace extender {
namespace {

using estimator::ContainerRequest;
using estimator::PodRequest;
using estimator::Policy;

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
  std::bitset<kMostCountedMemoryTypes> of_any;
  std::bitset<kMostCountedMemoryTypes> of_apps;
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

bool IsCountable(const ContainerRequest& container) {
  return container.devices.empty() && container.unpinnable.empty() && !container.pins_nothing;
}

bool PassesFullCoresCheck(const Tally& tally, const PodRequest& pod) {
  if (!tally.full_cores) return true;
  size_t cpus = 0;
  for (const ContainerRequest& container : pod.containers) {
    if (container.cpus % tally.full_cores->threads != 0) return false;
    cpus += container.cpus;
  }
  return cpus <= tally.full_cores->free_cpus;
}

int64_t CpusOfLargestNumaNode(const Tally& tally) {
  return std::ranges::max_element(tally.numa_nodes, {}, &Tally::NumaNode::installed_cpus)->installed_cpus;
}

bool InsistsOnOneNumaNode(const Tally& tally, int64_t cpus) {
  return tally.policy == Policy::kSingleNumaNode ||
         (tally.policy == Policy::kRestricted && CpusOfLargestNumaNode(tally) >= cpus);
}

bool CanBeCounted(const Tally& tally, const PodRequest& pod) {
  return !pod.at_pod_level && std::ranges::all_of(pod.containers, IsCountable) && PassesFullCoresCheck(tally, pod) &&
         (!tally.pod_scope || AppsAskForEachMemoryType(pod));
}

}  // namespace

std::optional<CountedAdmission> AdmitByCounting(const Tally& tally, const PodRequest& pod) {
  if (!CanBeCounted(tally, pod)) return std::nullopt;

  std::array<Amounts, kMostCountedNumaNodes> storage;
  const std::span left(storage.data(), tally.numa_nodes.size());
  std::ranges::transform(tally.numa_nodes, left.begin(), &Tally::NumaNode::free);

  // What an init container has had can be reused, so only the others take from `left`.
  Footprint footprint{.cpus_of_largest = CpusOfLargestNumaNode(tally)};
  Tie tie;
  const size_t aligned_at_once = tally.pod_scope ? pod.containers.size() : 1;
  for (size_t first = 0; first < pod.containers.size(); first += aligned_at_once) {
    const auto containers = std::span(pod.containers).subspan(first, aligned_at_once);
    if (std::ranges::all_of(containers, &ContainerRequest::empty)) continue;
    const Wanted wanted = WantedBy(containers);
    const int64_t cpus = wanted.peak.cpus;
    const auto lowest = std::ranges::find_if(left, [&](const Amounts& here) { return here.Covers(wanted.peak); });
    if (lowest == left.end()) {
      const bool cpus_lack = std::ranges::max_element(left, {}, &Amounts::cpus)->cpus < cpus;
      if (!cpus_lack || !InsistsOnOneNumaNode(tally, cpus)) return std::nullopt;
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
  for (const size_t node : estimator::NodesIn(footprint.of_cpus)) {
    footprint.cpus_left_there += left[node].cpus;
    footprint.cpus_installed_there += tally.numa_nodes[node].installed_cpus;
  }
  return CountedAdmission{.footprint = footprint};
}

}  // namespace extender
