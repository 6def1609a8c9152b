#include "sources/slice_source.h"

#include <utility>

#include "topology/probe/pci_probe.h"

namespace sources {

SliceSource::SliceSource(io::Loop& loop, kube::ApiClient& client, const std::string& node_name, Path sysroot,
                         std::function<void()> on_change)
    : sysroot_(std::move(sysroot)),
      on_change_(std::move(on_change)),
      watch_(loop, client, kube::kResourceSlices, "spec.nodeName=" + node_name, WatchHandlers(),
             kube::Watch::Need::kOptional) {}

std::shared_ptr<const kube::DraDevices> SliceSource::DevicesOn(
    const std::shared_ptr<const topology::Machine>& machine) {
  if (!listed_ || (devices_ && machine == located_on_)) return devices_;
  kube::DraDevices current = kube::CurrentDevices(slices_);
  for (kube::DraDevice& device : current.devices) {
    if (device.pci_address.empty()) continue;
    if (const auto numa = topology::NumaOfPciDevice(sysroot_, device.pci_address, machine->numa_nodes))
      device.numa = numa;
  }
  located_on_ = machine;
  return devices_ = std::make_shared<const kube::DraDevices>(std::move(current));
}

kube::Watch::Handlers SliceSource::WatchHandlers() {
  kube::Watch::Handlers handlers;
  handlers.read_list = [this](const kube::Watch::Items& items) -> kube::Watch::Reaction {
    SlicesByName listed;
    for (const std::string_view item : items) {
      const Json object = Json::Parse(item);
      const kube::ResourceSlice slice = kube::ReadResourceSlice(object.View());
      listed[slice.name] = slice;
    }
    return [this, listed = std::move(listed)] {
      slices_ = listed;
      OnSlices();
    };
  };
  handlers.read_event = [this](JsonView object, bool deleted) -> kube::Watch::Reaction {
    return [this, deleted, slice = kube::ReadResourceSlice(object)] {
      slices_[slice.name] = slice;
      if (deleted) slices_.erase(slice.name);
      OnSlices();
    };
  };
  handlers.on_health = on_change_;
  return handlers;
}

void SliceSource::OnSlices() {
  listed_ = true;
  devices_.reset();
  on_change_();
}

}  // namespace sources
