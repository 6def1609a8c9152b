#include "fleet/vacancy/vacancy.h"

#include <algorithm>
#include <utility>

#include "fleet/vacancy/pinned_room.h"

namespace fleet {
namespace {

using estimator::Managers;
using estimator::NodeModel;

bool IsShown(const estimator::NodeResource& resource) {
  if (resource.name == kube::kCpu || resource.name == kube::kMemory) return true;
  return resource.by_kubelet && resource.allocatable > 0 &&
         (kube::IsHugepages(resource.name) || kube::IsExtended(resource.name));
}

// A device on several NUMA nodes counts on the lowest, as in the CNR.
NumaVacancy NumaVacancyOf(const NodeModel& model, size_t node) {
  const Managers& managers = model.managers;
  const estimator::FreeResources& free = model.state.free;
  NumaVacancy numa{.id = managers.numa_ids[node]};
  Stock& stock = numa.stock;
  if (managers.static_cpus) {
    numa.free_cpus = free.cpus & managers.numa_cpus[node];
    stock.allocatable[kube::kCpu] =
        kMillicores * std::ssize(model.snapshot.kubelet->allocatable_cpus & managers.numa_cpus[node]);
    stock.free[kube::kCpu] = kMillicores * std::ssize(numa.free_cpus);
  }
  for (size_t type = 0; type < managers.memory_types.size(); ++type) {
    const std::string& resource = managers.memory_types[type];
    if (resource != kube::kMemory && std::ranges::max(managers.allocatable_memory[type]) == 0) continue;
    stock.allocatable[resource] = managers.allocatable_memory[type][node];
    stock.free[resource] = free.memory[managers.MemoryIndex(type, node)];
  }
  for (size_t i = 0; i < managers.device_groups.size(); ++i) {
    const estimator::DeviceGroup& group = managers.device_groups[i];
    if (group.nodes == 0 || estimator::Lowest(group.nodes) != node) continue;
    const std::string& resource = managers.device_resources[group.resource].name;
    stock.allocatable[resource] += group.total;
    stock.free[resource] += free.devices[i];
  }
  return numa;
}

void AddTo(Amounts& total, const Amounts& more) {
  for (const auto& [resource, amount] : more) total[resource] = estimator::AddAmount(total[resource], amount);
}

}  // namespace

Vacancy VacancyOf(const Member& member) {
  Vacancy vacancy{.name = member.name, .unknown = member.unknown};
  if (!member.known()) return vacancy;
  const NodeModel& model = *member.model;
  vacancy.policy = model.config().topology_policy;
  vacancy.scope = model.config().topology_scope;
  vacancy.cordoned = model.node().unschedulable;
  vacancy.pins_cpus = model.managers.static_cpus;
  vacancy.caveats = model.caveats;
  for (size_t i = 0; i < model.resources.size(); ++i) {
    if (!IsShown(model.resources[i])) continue;
    vacancy.stock.allocatable[model.resources[i].name] = model.resources[i].allocatable;
    vacancy.stock.free[model.resources[i].name] = Unrequested(model, model.state, i);
  }
  for (size_t node = 0; node < model.managers.nodes(); ++node) vacancy.numa_nodes.push_back(NumaVacancyOf(model, node));
  if (!vacancy.pins_cpus) return vacancy;
  estimator::Effort effort(kEffortForPinnedRoom);
  vacancy.largest = LargestPinnedPod(model, vacancy, effort);
  vacancy.stranded = StrandedOn(model, vacancy, effort);
  if (effort.exhausted()) AddCaveat(estimator::SearchCutShort(), vacancy.caveats);
  return vacancy;
}

FleetVacancy VacancyOf(const Fleet& fleet, const Selection& selection, const Progress& progress) {
  std::vector<std::optional<Vacancy>> vacancies(fleet.size());
  const auto visit = [&](size_t position, const Member& member) {
    if (selection.Includes(member)) vacancies[position] = VacancyOf(member);
  };
  Fleet::Roll roll = fleet.ForEach(visit, progress);
  FleetVacancy all{.notes = std::move(roll.notes)};
  for (const size_t position : roll.positions) {
    if (!vacancies[position]) continue;
    const Vacancy& vacancy = all.nodes.emplace_back(std::move(*vacancies[position]));
    AddTo(all.stock.allocatable, vacancy.stock.allocatable);
    AddTo(all.stock.free, vacancy.stock.free);
    AddTo(all.stranded, vacancy.stranded);
    if (!selection.node_name.empty()) all.only = fleet.Load(position);
  }
  if (all.nodes.empty()) selection.FailAsEmpty(roll.bad_file);
  return all;
}

}  // namespace fleet
