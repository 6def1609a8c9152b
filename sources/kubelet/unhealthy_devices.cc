#include "sources/kubelet/unhealthy_devices.h"

#include <cstdint>
#include <map>
#include <string>

namespace sources {

std::shared_ptr<const kube::KubeletState> UnhealthyDevices::AddTo(std::shared_ptr<const kube::KubeletState> state,
                                                                  const kube::ResourceList& node_capacity) {
  std::map<std::string, int64_t> healthy_counts;
  for (const auto& [device, nodes] : state->healthy_devices) ++healthy_counts[device.resource];
  kube::DeviceMap unhealthy;
  for (const auto& [device, nodes] : known_) {
    if (state->healthy_devices.contains(device)) continue;
    const int64_t capacity = kube::AmountOf(node_capacity, device.resource).Value();
    if (capacity > healthy_counts[device.resource]) unhealthy.emplace(device, nodes);
  }
  known_ = state->healthy_devices;
  if (unhealthy.empty()) return state;
  known_.insert(unhealthy.begin(), unhealthy.end());
  auto completed = std::make_shared<kube::KubeletState>(*state);
  completed->unhealthy_devices.merge(unhealthy);
  return completed;
}

}  // namespace sources
