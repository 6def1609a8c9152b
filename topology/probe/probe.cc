#include "topology/probe/probe.h"

#include "base/error.h"
#include "topology/probe/cpu_probe.h"
#include "topology/probe/numa_probe.h"
#include "topology/probe/pci_probe.h"

namespace topology {
namespace {

constexpr const char* kCpuFolder = "sys/devices/system/cpu";

Machine WithMemoryAndDevices(const Path& root, Machine machine) {
  machine.numa_nodes = ProbeNumaNodes(root, machine);
  machine.devices = ProbePciDevices(root, machine.numa_nodes);
  return machine;
}

}  // namespace

Machine Probe(const Path& root) {
  if (ListFolder(root / kCpuFolder).empty()) {
    FailUnavailable("cannot list {}: the root must hold a machine's sys/ and proc/", (root / kCpuFolder).string());
  }
  return WithMemoryAndDevices(root, ProbeCpus(root));
}

Machine Reprobe(const Path& root, const Machine& previous) {
  const auto online = ReadAttribute(root / kCpuFolder / "online");
  if (online && CpuSet::Parse(*online) == previous.Cpus()) return WithMemoryAndDevices(root, previous);
  return Probe(root);
}

std::string QuickLook(const Path& root, const Machine& machine) {
  std::string look = ReadAttribute(root / kCpuFolder / "online").value_or("");
  const auto add = [&](const Path& file) { look.append(" ").append(ReadAttribute(file).value_or("")); };
  for (const auto& [size, pages] : machine.numa_nodes.front().hugepages)
    add(MachineHugepageFolder(root) / fmt::format("hugepages-{}kB/nr_hugepages", size / 1024));
  for (const PciDevice& device : machine.devices) {
    for (const NetworkInterface& port : device.interfaces) add(root / "sys/class/net" / port.name / "operstate");
  }
  return look;
}

std::vector<Path> FoldersToWatch(const Path& root, const Machine& machine) {
  std::vector<Path> folders = {root / kCpuFolder};
  for (const NumaNode& node : machine.numa_nodes) {
    for (const auto& [size, pages] : node.hugepages) {
      const std::string pool = fmt::format("hugepages-{}kB", size / 1024);
      folders.push_back(NumaFolder(root, node.id) / "hugepages" / pool);
      if (&node == machine.numa_nodes.data()) folders.push_back(MachineHugepageFolder(root) / pool);
    }
  }
  return folders;
}

}  // namespace topology
