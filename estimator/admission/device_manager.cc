#include "estimator/admission/device_manager.h"

#include <fmt/core.h>

#include <algorithm>

namespace estimator {

int64_t DeviceManager::Available(size_t resource, size_t node) const {
  int64_t sum = 0;
  for (size_t i = 0; i < managers_.device_groups.size(); ++i) {
    const DeviceGroup& group = managers_.device_groups[i];
    if (group.resource == resource && HasNode(group.nodes, node)) sum += free_.devices[i] + Reusable(i);
  }
  return sum;
}

bool DeviceManager::IsGuessed(size_t resource) const { return std::ranges::count(free_.guessed_devices, resource) > 0; }

// Mirrors generateDeviceTopologyHints in topology_hints.go. The preferred width is judged on all devices. What is
// accepted is judged on the available ones, and must reach every reusable one.
Hints DeviceManager::HintsFor(const ResourceAmount& wanted, Effort& effort) const {
  Hints hints{.open = managers_.device_resources[wanted.index].hinted_nodes};
  hints.needs.push_back({.amount = wanted.amount});
  Need of_installed{.amount = wanted.amount};
  for (size_t i = 0; i < managers_.device_groups.size(); ++i) {
    const DeviceGroup& group = managers_.device_groups[i];
    if (group.resource != wanted.index || group.nodes == 0) continue;
    of_installed.supply.push_back({group.nodes, group.total});
    hints.needs.front().supply.push_back({group.nodes, free_.devices[i] + Reusable(i)});
    if (Reusable(i) > 0) hints.needs.push_back(NeedOneOf(group.nodes));
  }
  hints.preferred_width = Width(NarrowestCovering(hints.open, 0, std::span(&of_installed, 1), effort));
  return hints;
}

void DeviceManager::AddHints(const ContainerRequest& request, Effort& effort, std::vector<Hints>& hints) {
  for (const ResourceAmount& wanted : request.devices) {
    if (!managers_.device_resources[wanted.index].has_topology) continue;
    if (IsGuessed(wanted.index)) relied_on_guess_ = true;
    hints.push_back(HintsFor(wanted, effort));
  }
}

// Moves up to the wanted amount out of the groups whose nodes are `eligible`, and returns how many are still missing.
template <typename Filter>
int64_t DeviceManager::Move(const ResourceAmount& wanted, const Filter& eligible, CountByGroup& from, CountByGroup& to,
                            Mask& choice) {
  int64_t missing = wanted.amount;
  if (missing == 0) return 0;
  int eligible_groups = 0;
  Mask eligible_nodes = 0;
  bool any_left = false;
  for (size_t i = 0; i < from.size(); ++i) {
    const DeviceGroup& group = managers_.device_groups[i];
    if (group.resource != wanted.index || from[i] == 0 || !eligible(group.nodes)) continue;
    const int64_t count = std::min(missing, from[i]);
    from[i] -= count;
    to[i] += count;
    missing -= count;
    ++eligible_groups;
    eligible_nodes |= group.nodes;
    if (from[i] > 0) any_left = true;
  }
  const bool kubelet_had_a_choice = eligible_groups > 1 && any_left;
  if (kubelet_had_a_choice) choice |= eligible_nodes;
  if (kubelet_had_a_choice && !IsGuessed(wanted.index)) free_.guessed_devices.push_back(wanted.index);
  return missing;
}

// Mirrors devicesToAllocate and filterByAffinity in manager.go: reusable devices first, then those on the mask's nodes,
// then those on other nodes, and last those that name none. Without a mask, all free devices are alike.
std::optional<Rejection> DeviceManager::Take(const ResourceAmount& wanted, Mask mask, Taken& taken) {
  const DeviceResource& resource = managers_.device_resources[wanted.index];
  if (!resource.any_healthy)
    return AllocationFailure("no healthy devices present; cannot allocate unhealthy devices " + resource.name);
  const auto anywhere = [](Mask /*nodes*/) { return true; };
  const auto on_the_mask = [mask](Mask nodes) { return (nodes & mask) != 0; };
  const auto on_some_node = [](Mask nodes) { return nodes != 0; };

  ResourceAmount missing = wanted;
  missing.amount = Move(missing, anywhere, reusable_, taken.reused, taken.choice);
  const int64_t beyond_reuse = missing.amount;
  if (mask != 0) {
    missing.amount = Move(missing, on_the_mask, free_.devices, taken.fresh, taken.choice);
    missing.amount = Move(missing, on_some_node, free_.devices, taken.fresh, taken.choice);
  }
  missing.amount = Move(missing, anywhere, free_.devices, taken.fresh, taken.choice);
  if (missing.amount <= 0) return std::nullopt;
  return AllocationFailure(fmt::format("requested number of devices unavailable for {}. Requested: {}, Available: {}",
                                       resource.name, beyond_reuse, beyond_reuse - missing.amount));
}

std::optional<Rejection> DeviceManager::Allocate(const ContainerRequest& container, Mask mask,
                                                 ContainerAllocation& given) {
  if (container.devices.empty()) return std::nullopt;
  const size_t groups = managers_.device_groups.size();
  reusable_.resize(groups);
  held_.devices.resize(groups);
  Taken taken;
  taken.reused.resize(groups);
  taken.fresh.resize(groups);
  for (const ResourceAmount& wanted : container.devices) {
    if (auto rejection = Take(wanted, mask, taken)) return rejection;
  }
  // A device that names several NUMA nodes is near each of them.
  const auto nearest = [mask](Mask nodes) { return (nodes & mask) != 0 ? nodes & mask : nodes; };
  given.devices = nearest(taken.choice);
  given.devices_at_random = SpansNodes(given.devices);
  for (size_t i = 0; i < groups; ++i) {
    if (taken.reused[i] + taken.fresh[i] > 0) given.devices |= nearest(managers_.device_groups[i].nodes);
    held_.devices[i] += taken.fresh[i];
    if (container.is_init) reusable_[i] += taken.reused[i] + taken.fresh[i];
  }
  return std::nullopt;
}

}  // namespace estimator
