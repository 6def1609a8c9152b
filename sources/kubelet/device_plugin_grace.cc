#include "sources/kubelet/device_plugin_grace.h"

#include <fmt/core.h>

#include <chrono>
#include <utility>

namespace sources {
namespace {

constexpr Duration kPluginsReturn = std::chrono::seconds(15);

bool HasResource(const kube::DeviceMap& devices, const std::string& resource) {
  const auto next = devices.lower_bound({.resource = resource, .id = ""});
  return next != devices.end() && next->first.resource == resource;
}

Problem AwaitingPlugin(const std::string& resource) {
  return {.cause = fmt::format("waiting for the device plugin of {} to register with the restarted kubelet", resource),
          .fix = "if its devices go, see its log"};
}

}  // namespace

Problem DevicePluginGrace::WhyTooEarly(const std::vector<std::string>& registered, const kube::DeviceMap& allocatable,
                                       Duration kubelet_age) {
  if (kubelet_age >= kPluginsReturn) return {};
  for (const std::string& resource : registered) {
    if (!HasResource(allocatable, resource)) return AwaitingPlugin(resource);
  }
  return {};
}

void DevicePluginGrace::Begin(kube::DeviceMap last_devices, Instant now) {
  awaited_ = std::move(last_devices);
  until_ = now + kPluginsReturn;
}

Problem DevicePluginGrace::KeepAwaited(kube::DeviceMap& allocatable, Instant now) {
  if (now >= until_) awaited_.clear();
  std::erase_if(awaited_, [&](const auto& device) { return HasResource(allocatable, device.first.resource); });
  if (awaited_.empty()) return {};
  allocatable.insert(awaited_.begin(), awaited_.end());
  return AwaitingPlugin(awaited_.begin()->first.resource);
}

}  // namespace sources
