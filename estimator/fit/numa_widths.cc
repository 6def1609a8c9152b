#include "estimator/fit/numa_widths.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>

#include "estimator/judge/amount.h"
#include "kube/objects/resources.h"

namespace estimator {
namespace {

// What each NUMA node has when it is empty, the largest first. As in the kubelet, reserved CPUs and unhealthy devices
// count, and reserved memory does not.
std::vector<int64_t> InstalledAmounts(const Managers& managers, const std::string& resource) {
  std::vector<int64_t> amounts(managers.nodes());
  if (resource == kube::kCpu) {
    for (size_t node = 0; node < managers.nodes(); ++node) amounts[node] = 1000 * std::ssize(managers.numa_cpus[node]);
  }
  for (size_t type = 0; type < managers.memory_types.size(); ++type) {
    if (managers.memory_types[type] == resource) amounts = managers.allocatable_memory[type];
  }
  for (const DeviceGroup& group : managers.device_groups) {
    if (managers.device_resources[group.resource].name != resource) continue;
    for (const size_t node : NodesIn(group.nodes)) amounts[node] += group.total;
  }
  std::ranges::sort(amounts, std::greater());
  return amounts;
}

}  // namespace

std::vector<RequestWidth> WidthsOf(const Managers& managers, const ContainerRequest& request) {
  std::vector<RequestWidth> widths;
  const auto add = [&](const std::string& resource, int64_t amount) {
    widths.push_back({resource, amount, WidthOf(managers, resource, amount)});
  };
  if (request.cpus > 0)
    add(kube::kCpu, ToAmount(kube::kCpu, kube::Quantity::Count(static_cast<int64_t>(request.cpus))));
  for (const ResourceAmount& wanted : request.memory) add(managers.memory_types[wanted.index], wanted.amount);
  for (const ResourceAmount& wanted : request.devices) {
    const DeviceResource& resource = managers.device_resources[wanted.index];
    if (resource.has_topology) add(resource.name, wanted.amount);
  }
  ShareMemoryWidth(widths);
  return widths;
}

void ShareMemoryWidth(std::vector<RequestWidth>& widths) {
  int widest = 0;
  for (const RequestWidth& one : widths) {
    if (kube::IsMeasuredInBytes(one.resource)) widest = std::max(widest, one.width);
  }
  for (RequestWidth& one : widths) {
    if (kube::IsMeasuredInBytes(one.resource)) one.width = widest;
  }
}

int WidthOf(const Managers& managers, const std::string& resource, int64_t amount) {
  int width = 1;
  for (const int64_t on_node : InstalledAmounts(managers, resource)) {
    amount -= on_node;
    if (amount <= 0) break;
    ++width;
  }
  return width;
}

int64_t MostOn(const Managers& managers, const std::string& resource, int numa_nodes) {
  std::vector<int64_t> amounts = InstalledAmounts(managers, resource);
  amounts.resize(static_cast<size_t>(numa_nodes));
  return std::accumulate(amounts.begin(), amounts.end(), int64_t{0}, AddAmount);
}

bool WidthsDisagree(const Managers& managers, const std::vector<RequestWidth>& widths) {
  if (managers.topology.policy != Policy::kRestricted || widths.empty()) return false;
  const auto [narrowest, widest] = std::ranges::minmax_element(widths, {}, &RequestWidth::width);
  return narrowest->width != widest->width && std::cmp_less_equal(widest->width, managers.nodes());
}

std::string WidthsText(const std::vector<RequestWidth>& widths) {
  std::map<int, std::vector<std::string>, std::greater<>> resources;
  for (const RequestWidth& one : widths) resources[one.width].push_back(one.resource);
  std::vector<std::string> parts;
  parts.reserve(resources.size());
  for (const auto& [width, names] : resources)
    parts.push_back(fmt::format("{} {} {}", fmt::join(names, " and "), names.size() == 1 ? "needs" : "need", width));
  if (parts.size() > 1) parts.back().insert(0, "but ");
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace estimator
