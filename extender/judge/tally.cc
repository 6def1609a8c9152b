#include "extender/judge/tally.h"

namespace extender {
namespace {

using estimator::FreeResources;
using estimator::Managers;
using estimator::Policy;

Amounts FreeOn(size_t node, const Managers& managers, const FreeResources& free) {
  Amounts amounts{.cpus = static_cast<int64_t>(free.cpus.CountCommon(managers.numa_cpus[node]))};
  for (size_t type = 0; managers.static_memory && type < managers.memory_types.size(); ++type)
    amounts.memory[type] = free.memory[managers.MemoryIndex(type, node)];
  return amounts;
}

bool TakesLowestNumaNode(const Managers& managers, const FreeResources& free) {
  const estimator::TopologyManager& topology = managers.topology;
  for (size_t node = 1; node < topology.distances.size(); ++node) {
    if (topology.distances[node][node] != topology.distances[0][0]) return false;
  }
  return topology.policy != Policy::kNone && !managers.cpu_options.by_socket &&
         std::ranges::none_of(free.groups, estimator::SpansNodes, &FreeResources::MemoryGroup::nodes);
}

}  // namespace

std::optional<Tally> TallyOf(const Managers& managers, const FreeResources& free) {
  if (managers.nodes() > kMostCountedNumaNodes || managers.memory_types.size() > kMostCountedMemoryTypes ||
      !TakesLowestNumaNode(managers, free))
    return std::nullopt;
  Tally tally{.policy = managers.topology.policy, .pod_scope = managers.pod_scope};
  if (managers.cpu_options.full_cores_only) {
    tally.full_cores = {.threads = managers.layout->threads_per_core(),
                        .free_cpus = free.cpus.size() - free.cpus.CountCommon(managers.reserved_cores)};
  }
  tally.numa_nodes.reserve(managers.nodes());
  for (size_t node = 0; node < managers.nodes(); ++node)
    tally.numa_nodes.push_back({FreeOn(node, managers, free), std::ssize(managers.numa_cpus[node])});
  return tally;
}

}  // namespace extender
