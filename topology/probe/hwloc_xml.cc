#include "topology/probe/hwloc_xml.h"

#include <algorithm>
#include <span>

#include "base/error.h"
#include "topology/probe/hwloc_tree.h"

namespace topology {
namespace {

// The first page size is the ordinary one.
NumaNode ReadNuma(const hwloc_obj& object) {
  const auto& memory = object.attr->numanode;
  NumaNode node{
      .id = NumaId{object.os_index}, .cpus = CpusOf(&object), .memory = static_cast<Bytes>(memory.local_memory)};
  for (size_t i = 1; i < memory.page_types_len; ++i)
    node.hugepages[static_cast<Bytes>(memory.page_types[i].size)] = static_cast<int64_t>(memory.page_types[i].count);
  return node;
}

// A node's cpuset means "near", so a CPU goes to the lowest of the nodes that are near the fewest.
std::vector<NumaNode> ReadNumaNodes(const Hwloc& hwloc) {
  std::vector<NumaNode> nodes;
  for (const hwloc_obj* object : ObjectsOf(hwloc, HWLOC_OBJ_NUMANODE)) nodes.push_back(ReadNuma(*object));
  std::ranges::sort(nodes, {}, [](const NumaNode& node) { return std::pair(node.cpus.size(), node.id); });
  CpuSet owned;
  for (NumaNode& node : nodes) {
    node.cpus -= owned;
    owned |= node.cpus;
  }
  std::ranges::sort(nodes, {}, &NumaNode::id);
  return nodes;
}

// hwloc drops a NUMA node that has no memory, and keeps its CPUs. Each socket's get a node under the lowest free id.
void AddNodesWithoutMemory(Machine& machine) {
  CpuSet owned;
  for (const NumaNode& node : machine.numa_nodes) owned |= node.cpus;
  for (const Socket& socket : machine.sockets) {
    const CpuSet left = socket.cpus - owned;
    if (left.empty()) continue;
    unsigned id = 0;
    while (machine.FindNuma(NumaId{id}) != nullptr) ++id;
    machine.numa_nodes.push_back({.id = NumaId{id}, .cpus = left});
    std::ranges::sort(machine.numa_nodes, {}, &NumaNode::id);
    for (NumaNode& node : machine.numa_nodes) node.distances.clear();
  }
}

void ReadDistances(const Hwloc& hwloc, std::vector<NumaNode>& nodes) {
  hwloc_distances_s* matrix = nullptr;
  unsigned count = 1;
  hwloc_distances_get_by_type(hwloc.get(), HWLOC_OBJ_NUMANODE, &count, &matrix, HWLOC_DISTANCES_KIND_MEANS_LATENCY, 0);
  if (matrix == nullptr) return;
  const std::span objects(matrix->objs, matrix->nbobjs);
  if (objects.size() == nodes.size()) {  // A matrix of some nodes only is of no use.
    for (size_t from = 0; from < objects.size(); ++from) {
      const auto node = std::ranges::find(nodes, NumaId{objects[from]->os_index}, &NumaNode::id);
      const std::span row(matrix->values + (from * objects.size()), objects.size());
      for (size_t to = 0; to < objects.size(); ++to)
        node->distances[NumaId{objects[to]->os_index}] = static_cast<unsigned>(row[to]);
    }
  }
  hwloc_distances_release(hwloc.get(), matrix);
}

void ReadGpus(const Hwloc& hwloc, Machine& machine) {
  constexpr unsigned kDisplayClass = 0x03;
  for (hwloc_obj* device : ObjectsOf(hwloc, HWLOC_OBJ_PCI_DEVICE)) {
    const auto& pci = device->attr->pcidev;
    if (pci.class_id >> 8U != kDisplayClass) continue;
    PciDevice& gpu = machine.devices.emplace_back(
        PciDevice{.kind = DeviceKind::kGpu, .model = fmt::format("{:04x}:{:04x}", pci.vendor_id, pci.device_id)});
    const CpuSet near = CpusOf(hwloc_get_non_io_ancestor_obj(hwloc.get(), device));
    for (const NumaNode& node : machine.numa_nodes) {
      if (!near.empty() && node.cpus.Includes(near)) gpu.numa = node.id;
    }
  }
}

}  // namespace

HwlocMachine ReadHwlocXml(const std::string& text) {
  const Hwloc hwloc = StartHwloc(0);
  hwloc_topology_set_type_filter(hwloc.get(), HWLOC_OBJ_GROUP, HWLOC_TYPE_FILTER_KEEP_STRUCTURE);
  hwloc_topology_set_type_filter(hwloc.get(), HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
  // hwloc's own reader knows neither a byte order mark nor Windows's line ends.
  std::string xml = text.substr(std::min(text.find('<'), text.size()));
  std::erase(xml, '\r');
  if (hwloc_topology_set_xmlbuffer(hwloc.get(), xml.c_str(), static_cast<int>(xml.size() + 1)) != 0 ||
      hwloc_topology_load(hwloc.get()) != 0) {
    Fail({.cause = "hwloc cannot read it",
          .fix = "write it with `lstopo --whole-io --export-xml-flags v2 FILE.xml`, or without the flags before hwloc "
                 "3, and leave it unedited"});
  }
  Machine machine = CpuTopologyOf(hwloc);
  machine.numa_nodes = ReadNumaNodes(hwloc);
  ReadDistances(hwloc, machine.numa_nodes);
  AddNodesWithoutMemory(machine);
  ReadGpus(hwloc, machine);
  const char* const architecture = hwloc_obj_get_info_by_name(hwloc_get_root_obj(hwloc.get()), "Architecture");
  return {.machine = std::move(machine), .architecture = architecture == nullptr ? "" : architecture};
}

}  // namespace topology
