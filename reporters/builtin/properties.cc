// Facts about the whole node, under the names that Katalyst gives them.
#include <algorithm>

#include "base/format/json.h"
#include "reporters/builtin/reporter.h"

namespace reporters {
namespace {

using kube::Quantity;

// Katalyst's consumers read -1 as unknown.
constexpr int64_t kUnknown = -1;

// Mirrors getNetworkBandwidth and getNetworkTopologyProperty in the file that ReportProperties names.
void AddNetwork(const topology::Machine& machine, cnr::Report& report) {
  int64_t fastest = kUnknown;
  for (const topology::PciDevice& device : machine.devices) {
    for (const topology::NetworkInterface& port : device.interfaces) {
      const int64_t speed = port.megabits_per_second.value_or(kUnknown);
      if (port.up) fastest = std::max(fastest, speed);
      report.properties["topology"].values.push_back(
          Json::Object()
              .Add("Name", port.name)
              .Add("IfIndex", port.index.value_or(kUnknown))
              .Add("Speed", speed)
              .Add("NumaNode", device.numa ? int64_t{Number(*device.numa)} : kUnknown)
              .Add("Enable", port.up)
              .Add("PCIAddr", device.address)
              .Dump());
    }
  }
  report.properties["nbw"].quantity = Quantity::Count(fastest);
}

}  // namespace

// Mirrors getResourceProperties in katalyst-core's pkg/agent/resourcemanager/fetcher/system/systemplugin.go, and adds
// to it.
cnr::Report ReportProperties(const snapshot::Snapshot& snapshot) {
  const topology::Machine& machine = *snapshot.machine;
  const topology::Processor& processor = machine.processor;
  cnr::Report report;
  auto& properties = report.properties;
  properties["numa"].quantity =
      Quantity::Count(std::ranges::count_if(machine.numa_nodes, [](const auto& node) { return !node.cpus.empty(); }));
  properties["sockets"].quantity = Quantity::Count(std::ssize(machine.sockets));
  properties["cores"].quantity = Quantity::Count(std::ssize(machine.cores));
  properties["cpu"].quantity = Quantity::Count(std::ssize(machine.Cpus()));
  properties["memory"].quantity = Quantity::Bytes(machine.Memory());
  if (!processor.instruction_sets.empty()) properties["cis"].values = processor.instruction_sets;
  if (!processor.model.empty()) properties["cpu_model"].values = {processor.model};
  if (processor.virtualized) properties["is_vm"].values = {*processor.virtualized ? "true" : "false"};
  AddNetwork(machine, report);
  return report;
}

}  // namespace reporters
