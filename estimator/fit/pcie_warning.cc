#include "estimator/fit/pcie_warning.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace estimator {
namespace {

using DeviceBySwitch = std::map<std::string, const topology::PciDevice*>;

// One for each switch, of the free devices of that kind that the pod could get on those NUMA nodes.
DeviceBySwitch DevicesOnOffer(topology::DeviceKind kind, const NodeModel& model, const ContainerRequest& wanted,
                              Mask nodes) {
  DeviceBySwitch offered;
  for (const LocatedDevice& device : model.free_devices) {
    const bool is_wanted = std::ranges::any_of(
        wanted.devices, [&](const ResourceAmount& one) { return one.index == device.resource && one.amount > 0; });
    const bool in_reach = nodes == 0 || device.nodes == 0 || (device.nodes & nodes) != 0;
    if (device.pci->kind == kind && is_wanted && in_reach) offered.emplace(device.pci->pcie_switch, device.pci);
  }
  return offered;
}

std::string WhereItSits(const topology::PciDevice& pci) {
  return pci.name + " is behind " + (pci.pcie_switch.empty() ? "none" : pci.pcie_switch);
}

}  // namespace

std::optional<std::string> CrossSwitchWarning(const NodeModel& model, const Demand& demand, const Verdict& verdict) {
  if (model.free_devices.empty()) return std::nullopt;
  Mask nodes = 0;
  for (const ContainerAllocation& container : verdict.admission.containers) nodes |= container.aligned_to;
  const ContainerRequest wanted = demand.of_managers.Combined();
  const DeviceBySwitch gpus = DevicesOnOffer(topology::DeviceKind::kGpu, model, wanted, nodes);
  const DeviceBySwitch nics = DevicesOnOffer(topology::DeviceKind::kNic, model, wanted, nodes);
  if (gpus.empty() || nics.empty()) return std::nullopt;
  if (std::ranges::any_of(gpus, [&](const auto& gpu) { return nics.contains(gpu.first); })) return std::nullopt;
  return fmt::format("no free GPU and NIC share a PCIe switch, so their traffic crosses the CPU: GPU {}, and NIC {}",
                     WhereItSits(*gpus.begin()->second), WhereItSits(*nics.begin()->second));
}

}  // namespace estimator
