#include "cli/text/tree.h"

#include <fmt/format.h>

#include <algorithm>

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

void AddLine(std::string& text, const std::string& line) { text.append(Printable(line)).append("\n"); }

void AddZones(const cnr::Zones& zones, const std::string& indent, std::string& text) {
  std::vector<const cnr::Zones::value_type*> ordered;
  for (const auto& zone : zones) ordered.push_back(&zone);
  std::ranges::sort(ordered, {}, ReadingOrder);
  for (const auto* entry : ordered) {
    const auto& [id, zone] = *entry;
    const bool last = entry == ordered.back();
    std::string line = fmt::format("{}{} {} {}", indent, last ? "└─" : "├─", id.type, id.name);
    if (const std::string resources = ResourcesText(zone.resources); !resources.empty()) line += "  " + resources;
    if (const std::string attributes = AttributesText(zone.attributes); !attributes.empty())
      line += fmt::format("  ({})", attributes);
    AddLine(text, line);
    const std::string inner = indent + (last ? "   " : "│  ");
    for (const auto& [consumer, requests] : zone.allocations) {
      if (id.type == cnr::kL3Zone) break;  // Its NUMA node has just listed the same pods.
      AddLine(text, fmt::format("{}{} {} holds {}", inner, zone.children.empty() ? " " : "│",
                                consumer.substr(0, consumer.rfind('/')), ResourcesText({requests, requests})));
    }
    AddZones(zone.children, inner, text);
  }
}

}  // namespace

std::string RenderTree(const cnr::Report& report, const std::string& node_name) {
  std::string text;
  AddLine(text, std::string(Trim(node_name + "  " + ResourcesText(report.resources))));
  AddZones(report.zones, "", text);
  text += "\nTwo figures are allocatable/capacity.\n";
  AddLine(text, "Topology policy: " + report.topology_policy.value_or("None"));
  if (!report.properties.empty()) text += "Properties:\n";
  for (const auto& [name, property] : report.properties) {
    if (name == "topology") continue;  // The NICs again, as JSON.
    std::string value =
        property.quantity ? kube::Rounded(name, *property.quantity) : fmt::to_string(fmt::join(property.values, ", "));
    if (name == "nbw") value = value == "-1" ? "unknown" : fmt::format("{} Mbit/s", value);
    AddLine(text, fmt::format("  {:<10} {}", name, value));
  }
  if (!report.taints.empty()) text += "Taints:\n";
  for (const auto& [id, value] : report.taints)
    AddLine(text, fmt::format("  {}={}:{} for {}", id.key, value, id.effect, id.qos_level));
  text += "Conditions:\n";
  for (const auto& [type, condition] : report.conditions) {
    AddLine(text, fmt::format("  {}: {}{}{}", type, condition.status, condition.message.empty() ? "" : ", ",
                              condition.message));
  }
  return text;
}

}  // namespace cli
