#include "cli/text/tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "reporters/node_attributes.h"

namespace cli {
namespace {

// "cpu 7/8": allocatable and capacity, or one figure where they are the same.
std::string ResourcesText(const cnr::Resources& resources) {
  std::vector<std::string> parts;
  const kube::ResourceList allocatable = resources.allocatable.value_or(kube::ResourceList());
  kube::ResourceList all = resources.capacity.value_or(kube::ResourceList());
  all.insert(allocatable.begin(), allocatable.end());
  for (const auto& [resource, capacity] : all) {
    if (kube::IsHugepages(resource) && capacity.IsZero()) continue;
    const auto usable = allocatable.find(resource);
    std::string figure = kube::Rounded(resource, capacity);
    if (usable == allocatable.end() || usable->second != capacity) {
      figure.insert(0, (usable == allocatable.end() ? "?" : kube::Rounded(resource, usable->second)) + "/");
    }
    constexpr std::string_view kKatalyst = "resource.katalyst.kubewharf.io/";
    parts.push_back(resource.substr(resource.starts_with(kKatalyst) ? kKatalyst.size() : 0) + " " + figure);
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string AttributesText(const cnr::Strings& attributes) {
  static const cnr::Strings labels = {
      {"cpu_lists", "CPUs"},     {"numa_distance", "distances"}, {"reserved_cpu_list", "reserved"},
      {"numa_node", "NUMA"},     {"pci_address", "PCI"},         {"pci_id", "id"},
      {"pcie_switch", "switch"}, {"dra_device", "DRA device"},   {"dra_driver", "of"},
      {"dra_pool", "pool"},      {"dra_shareable", "shareable"}};
  std::vector<std::string> parts;
  for (const auto& [name, value] : attributes) {
    if (name.starts_with("katalyst.kubewharf.io/") || reporters::IsNodeAttribute(name)) continue;
    const auto label = labels.find(name);
    parts.push_back(name == "sriov_functions" ? fmt::format("{} VFs", Split(value, ',').size())
                                              : (label == labels.end() ? name : label->second) + " " + value);
  }
  return fmt::to_string(fmt::join(parts, "; "));
}

// Sockets and NUMA nodes lead, and 2 comes before 10.
auto ReadingOrder(const cnr::Zones::value_type* zone) {
  const cnr::ZoneId& id = zone->first;
  return std::tuple(id.type != cnr::kSocketZone, id.type != cnr::kNumaZone, id.type != cnr::kL3Zone, id.type,
                    id.name.size(), id.name);
}

// By the name of the NUMA node's zone, and then the pod's.
using CpusByPod = std::map<std::pair<std::string, std::string>, topology::CpuSet>;

CpusByPod CpusHeldOn(const snapshot::Snapshot& node) {
  CpusByPod held;
  if (!node.kubelet) return held;
  for (const kube::Holder& holder : node.kubelet->holders) {
    for (const topology::NumaNode& numa : node.machine->numa_nodes) {
      if (topology::CpuSet cpus = kube::CpusOf(holder) & numa.cpus; !cpus.empty())
        held[{fmt::to_string(numa.id), holder.pod.name_space + "/" + holder.pod.name}] = std::move(cpus);
    }
  }
  return held;
}

void AddAllocations(const cnr::ZoneId& id, const cnr::Zone& zone, const CpusByPod& cpus, const std::string& indent,
                    Page& page) {
  if (id.type == cnr::kL3Zone) return;  // Its NUMA node has just listed the same pods.
  const std::string lead = indent + (zone.children.empty() ? "  " : "│ ");
  for (const auto& [consumer, requests] : zone.allocations) {
    const std::string pod = consumer.substr(0, consumer.rfind('/'));
    std::string line = fmt::format("{} holds {}", pod, ResourcesText({requests, requests}));
    if (const auto held = cpus.find({id.name, pod}); id.type == cnr::kNumaZone && held != cpus.end())
      line += fmt::format("  (CPUs {})", held->second.ToString());
    page.Paragraph(lead, line, lead + "  ");
  }
  if (id.type != cnr::kNumaZone || zone.allocations.empty()) return;
  const kube::ResourceList free = FreeIn(zone);
  if (!free.empty()) page.Paragraph(lead, "free to pin: " + ResourcesText({free, free}), lead + "  ");
}

void AddZones(const cnr::Zones& zones, const CpusByPod& cpus, const std::string& indent, Page& page) {
  std::vector<const cnr::Zones::value_type*> ordered;
  for (const auto& zone : zones) ordered.push_back(&zone);
  std::ranges::sort(ordered, {}, ReadingOrder);
  for (const auto* entry : ordered) {
    const auto& [id, zone] = *entry;
    const bool last = entry == ordered.back();
    std::string line = fmt::format("{} {}", id.type, id.name);
    if (const std::string resources = ResourcesText(zone.resources); !resources.empty()) line += "  " + resources;
    if (const std::string attributes = AttributesText(zone.attributes); !attributes.empty())
      line += fmt::format("  ({})", attributes);
    const std::string inner = indent + (last ? "   " : "│  ");
    page.Paragraph(indent + (last ? "└─ " : "├─ "), line, inner + (zone.children.empty() ? "    " : "│   "));
    AddAllocations(id, zone, cpus, inner, page);
    AddZones(zone.children, cpus, inner, page);
  }
}

void AddProperties(const cnr::Report& report, Page& page) {
  if (!report.properties.empty()) page.Line("Properties:");
  for (const auto& [name, property] : report.properties) {
    if (name == "topology") continue;  // The NICs again, as JSON.
    std::string value =
        property.quantity ? kube::Rounded(name, *property.quantity) : fmt::to_string(fmt::join(property.values, ", "));
    if (name == "nbw") value = value == "-1" ? "unknown" : fmt::format("{} Mbit/s", value);
    page.Paragraph("  ", fmt::format("{:<10} {}", name, value), std::string(13, ' '));
  }
}

}  // namespace

std::string RenderTree(const cnr::Report& report, const snapshot::Snapshot& node, Screen screen) {
  Page page(screen);
  page.Line(std::string(Trim(node.node_name + "  " + ResourcesText(report.resources))));
  AddZones(report.zones, CpusHeldOn(node), "", page);
  page.Line("");
  page.Line("Two figures are allocatable/capacity, whatever pods hold.");
  page.Line("Topology policy: " + report.topology_policy.value_or("None"));
  AddProperties(report, page);
  if (!report.taints.empty()) page.Line("Taints:");
  for (const auto& [id, value] : report.taints)
    page.Line(fmt::format("{}={}:{} for {}", id.key, value, id.effect, id.qos_level), 2);
  page.Line("Conditions:");
  for (const auto& [type, condition] : report.conditions)
    page.Line(
        fmt::format("{}: {}{}{}", type, condition.status, condition.message.empty() ? "" : ", ", condition.message), 2);
  return page.text();
}

}  // namespace cli
