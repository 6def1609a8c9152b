// The zones of the machine, as if nothing were reserved or running.
#include <fmt/format.h>

#include <algorithm>

#include "cnr/layout.h"
#include "reporters/builtin/reporter.h"

namespace reporters {
namespace {

using kube::Quantity;
using topology::DeviceKind;
using topology::Machine;
using topology::NumaNode;
using topology::PciDevice;

template <typename Numbers>
std::string CommaList(const Numbers& numbers) {
  return fmt::format("{}", fmt::join(numbers, ","));
}

void SetIfAny(cnr::Strings& attributes, const char* name, const std::string& value) {
  if (!value.empty()) attributes[name] = value;
}

void AddDistances(const NumaNode& node, cnr::Zone& zone) {
  std::vector<unsigned> row;
  for (const auto& [other, distance] : node.distances) {
    row.push_back(distance);
    // As in Katalyst, siblings are the nodes that are no farther than the node itself.
    if (other != node.id && distance <= node.distances.at(node.id))
      zone.siblings[{cnr::kNumaZone, std::to_string(Number(other))}];
  }
  SetIfAny(zone.attributes, "numa_distance", CommaList(row));
}

void AddNuma(const Machine& machine, const NumaNode& node, cnr::Report& report) {
  cnr::Zone& zone = cnr::NumaZone(report.zones, machine, node);
  const kube::ResourceList capacity = kube::CapacityOf(node);
  kube::ResourceList allocatable = capacity;
  allocatable[kube::kMemory] = Quantity::Bytes(node.OrdinaryMemory());
  zone.resources.capacity = capacity;
  zone.resources.allocatable = allocatable;
  cnr::AddTo(report.resources, zone.resources);
  SetIfAny(zone.attributes, "cpu_lists", node.cpus.ToString());
  if (const auto sockets = machine.SocketsOf(node.cpus); sockets.size() > 1)
    zone.attributes["sockets"] = CommaList(sockets);
  const auto cores =
      std::ranges::count_if(machine.cores, [&](const auto& core) { return node.cpus.Contains(core.front()); });
  if (cores > 0) zone.attributes["cores"] = std::to_string(cores);
  AddDistances(node, zone);
  for (const topology::L3Cache& cache : machine.l3_groups) {
    const topology::CpuSet cpus = cache.cpus & node.cpus;
    if (cpus.empty()) continue;
    cnr::Zone& cache_zone = cnr::L3Zone(zone, cache);
    cache_zone.resources.capacity = cnr::CpuCount(cpus.size());
    cache_zone.resources.allocatable = cnr::CpuCount(cpus.size());
    cache_zone.attributes["cpu_lists"] = cpus.ToString();
  }
}

void AddNicDetails(const PciDevice& nic, cnr::Zone& zone) {
  zone.attributes["katalyst.kubewharf.io/resource_identifier"] = nic.name;
  if (nic.interfaces.empty()) return;
  zone.attributes["katalyst.kubewharf.io/netns_name"] = "";
  const topology::NetworkInterface& port = nic.interfaces.front();
  if (!port.megabits_per_second) return;
  constexpr const char* kBandwidth = "resource.katalyst.kubewharf.io/net_bandwidth";
  const Quantity speed = Quantity::Count(*port.megabits_per_second);
  zone.resources.capacity = kube::ResourceList{{kBandwidth, speed}};
  zone.resources.allocatable = kube::ResourceList{{kBandwidth, port.up ? speed : Quantity()}};
}

void AddDevice(const Machine& machine, const PciDevice& device, cnr::Zones& zones) {
  cnr::Zone& zone = cnr::DeviceZone(zones, machine, device);
  zone.attributes["pci_address"] = device.address;
  zone.attributes["numa_node"] = device.numa ? std::to_string(Number(*device.numa)) : "unknown";
  SetIfAny(zone.attributes, "pci_id", device.model);
  SetIfAny(zone.attributes, "pcie_switch", device.pcie_switch);
  SetIfAny(zone.attributes, "driver", device.driver);
  SetIfAny(zone.attributes, "sriov_functions", fmt::to_string(fmt::join(device.virtual_functions, ",")));
  if (device.kind == DeviceKind::kNic) AddNicDetails(device, zone);
}

}  // namespace

cnr::Report ReportHardware(const snapshot::Snapshot& snapshot) {
  const Machine& machine = *snapshot.machine;
  cnr::Report report;
  for (const topology::Socket& socket : machine.sockets) {
    cnr::SocketZone(report.zones, socket.id).attributes["cpu_lists"] = socket.cpus.ToString();
  }
  for (const NumaNode& node : machine.numa_nodes) AddNuma(machine, node, report);
  for (const PciDevice& device : machine.devices) AddDevice(machine, device, report.zones);
  return report;
}

}  // namespace reporters
