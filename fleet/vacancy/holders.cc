#include "fleet/vacancy/holders.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "estimator/node/kubelet_model.h"

namespace fleet {

std::vector<PodHolding> HoldingsOn(const estimator::NodeModel& model) {
  const estimator::Managers& managers = model.managers;
  std::vector<PodHolding> holdings;
  for (const estimator::Resident& resident : model.residents) {
    PodHolding holding{.pod = resident.name, .cpus = resident.held.cpus};
    for (const estimator::PinnedMemory& block : resident.held.memory) {
      if (block.bytes > 0) holding.amounts[managers.memory_types[block.type]] += block.bytes;
      for (const topology::NumaId id : IdsOf(managers, block.nodes)) holding.memory_nodes.Insert(id);
    }
    for (size_t group = 0; group < resident.held.devices.size(); ++group) {
      const std::string& resource = managers.device_resources[managers.device_groups[group].resource].name;
      if (resident.held.devices[group] > 0) holding.amounts[resource] += resident.held.devices[group];
    }
    if (!holding.cpus.empty() || !holding.amounts.empty()) holdings.push_back(std::move(holding));
  }
  std::ranges::sort(holdings, {}, [](const PodHolding& one) {
    return std::tuple(one.cpus.empty(), one.cpus.empty() ? 0 : Number(one.cpus.front()), std::string_view(one.pod));
  });
  return holdings;
}

}  // namespace fleet
