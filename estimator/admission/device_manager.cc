#include "estimator/admission/device_manager.h"

#include <fmt/core.h>

#include <algorithm>

namespace estimator {

int64_t DeviceManager::Available(size_t resource, size_t node) const {
  int64_t sum = 0;
  for (size_t i = 0; i < managers_.device_groups.size(); ++i) {
    const DeviceGroup& lot = managers_.device_groups[i];
    if (lot.resource == resource && (lot.nodes & Bit(node)) != 0) sum += stock_.devices[i] + Reusable(i);
  }
  return sum;
}

void DeviceManager::AddHints(const ContainerRequest& ask, Effort& effort, std::vector<Hints>& hints) {
  for (const ResourceAmount& wanted : ask.devices) {
    if (!managers_.device_resources[wanted.index].has_topology) continue;
    relied_on_guess_ = relied_on_guess_ || std::ranges::count(stock_.guessed_devices, wanted.index) > 0;
    Hints& ours = hints.emplace_back(Hints{.open = managers_.topology.all_nodes, .needs = {{wanted.amount}}});
    Need installed{wanted.amount};
    for (size_t i = 0; i < managers_.device_groups.size(); ++i) {
      const DeviceGroup& lot = managers_.device_groups[i];
      if (lot.resource != wanted.index || lot.nodes == 0) continue;
      installed.supply.push_back({lot.nodes, lot.total});
      ours.needs.front().supply.push_back({lot.nodes, stock_.devices[i] + Reusable(i)});
      if (Reusable(i) > 0) ours.needs.push_back({1, {{lot.nodes, 1}}});
    }
    ours.preferred_width = Width(NarrowestCovering(ours.open, 0, {&installed, 1}, effort));
  }
}

template <typename Filter>
void DeviceManager::Take(size_t resource, std::vector<int64_t>& from, const Filter& eligible, int64_t& need,
                         std::vector<int64_t>& taken) {
  if (need == 0) return;
  int lots = 0;
  bool any_left = false;
  for (size_t i = 0; i < from.size(); ++i) {
    const DeviceGroup& lot = managers_.device_groups[i];
    if (lot.resource != resource || from[i] == 0 || !eligible(lot.nodes)) continue;
    const int64_t count = std::min(need, from[i]);
    from[i] -= count;
    taken[i] += count;
    need -= count;
    ++lots;
    any_left = any_left || from[i] > 0;
  }
  if (lots > 1 && any_left && std::ranges::count(stock_.guessed_devices, resource) == 0)
    stock_.guessed_devices.push_back(resource);
}

std::optional<Rejection> DeviceManager::Allocate(const ContainerRequest& ask, Mask mask) {
  if (ask.devices.empty()) return std::nullopt;
  const size_t lots = managers_.device_groups.size();
  reusable_.resize(lots);
  held_.devices.resize(lots);
  std::vector<int64_t> reused(lots);
  std::vector<int64_t> fresh(lots);
  for (const ResourceAmount& wanted : ask.devices) {
    const DeviceResource& resource = managers_.device_resources[wanted.index];
    if (!resource.any_healthy)
      return AllocationFailure("no healthy devices present; cannot allocate unhealthy devices " + resource.name);
    int64_t need = wanted.amount;
    Take(wanted.index, reusable_, [](Mask) { return true; }, need, reused);
    const int64_t beyond_reuse = need;
    Take(wanted.index, stock_.devices, [mask](Mask nodes) { return (nodes & mask) != 0; }, need, fresh);
    Take(wanted.index, stock_.devices, [mask](Mask nodes) { return mask != 0 && nodes != 0; }, need, fresh);
    Take(wanted.index, stock_.devices, [](Mask) { return true; }, need, fresh);
    if (need > 0) {
      return AllocationFailure(
          fmt::format("requested number of devices unavailable for {}. Requested: {}, Available: {}", resource.name,
                      beyond_reuse, beyond_reuse - need));
    }
  }
  for (size_t i = 0; i < lots; ++i) {
    held_.devices[i] += fresh[i];
    if (ask.is_init) reusable_[i] += reused[i] + fresh[i];
  }
  return std::nullopt;
}

}  // namespace estimator
